package dev.toolgate.analysis;

import dev.toolgate.net.Host;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the operator knows and a log does not.
 *
 * @param labels those of any Pod that the snapshot no longer holds
 * @param addresses for names whose address a record lacks
 */
public record Hints(@Nullable Map<String, String> labels, Map<Host, List<InetAddress>> addresses) {}

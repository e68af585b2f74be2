package dev.toolgate.stdio;

import com.google.common.base.Ascii;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.syntax.Location;
import dev.toolgate.net.Addresses;
import dev.toolgate.sandbox.run.Identity;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A stdio server, and how it is started.
 *
 * @param number tells it from the others of this process, from 1
 */
public record ServerCommand(
        StdioName name, int number, List<String> command, Map<String, String> environment, String folder) {
    /** On the Pod of a sandboxed server, with the server's name as its value. */
    public static final String LABEL = "toolgate.dev/mcp-server";

    /** From the range of RFC 6666, which leads nowhere. */
    public InetAddress address() {
        return Addresses.parse("100::" + Integer.toHexString(number));
    }

    /** The objects with a Pod for each server, in place of any of the same name. */
    public static List<Manifest> withPods(List<Manifest> objects, List<ServerCommand> servers, Identity client) {
        List<Pod> pods = servers.stream().map(server -> server.pod(client)).toList();
        Set<ObjectId> ids = pods.stream().map(Pod::id).collect(Collectors.toSet());
        return Stream.<Manifest>concat(pods.stream(), objects.stream().filter(object -> !ids.contains(object.id())))
                .toList();
    }

    /** It has its client's labels too, so that a server is no way round the client's own limits. */
    private Pod pod(Identity client) {
        Map<String, String> labels = new HashMap<>(client.labels());
        labels.put(LABEL, name.text());
        return new Pod(
                client.namespace(),
                "toolgate-mcp-" + Ascii.toLowerCase(name.text()),
                Map.copyOf(labels),
                Set.of(address()),
                new Location("--label", 0));
    }
}

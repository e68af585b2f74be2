package dev.toolgate.manifest;

import dev.toolgate.manifest.syntax.Location;
import java.net.InetAddress;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A Service or an EndpointSlice: some of the addresses that a {@code service} peer stands for.
 *
 * @param service null for a slice that belongs to no Service
 */
public record ServiceAddresses(
        ObjectId id, Location location, @Nullable ObjectId service, Set<InetAddress> addresses) implements Manifest {}

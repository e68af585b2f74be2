package dev.toolgate.proxy.origin;

import dev.toolgate.net.Authority;
import dev.toolgate.policy.Destination;
import java.net.InetAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The way to a destination that a caller may reach.
 *
 * @param addresses those that were judged and may be dialled; empty only when the company proxy alone knows the name
 * @param proxy the company proxy to go through, if any
 */
public record Route(
        Destination destination,
        List<InetAddress> addresses,
        @Nullable UpstreamProxy proxy) {
    public Authority authority() {
        return destination.authority();
    }
}

package dev.toolgate.policy;

import dev.toolgate.net.Authority;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.input.Destination;
import java.net.InetAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The way to a destination that a caller may reach.
 *
 * @param addresses those that were judged and may be dialled; empty for a stdio server, or when the company proxy alone knows the name
 * @param viaProxy whether it leads through the company proxy
 */
public record Route(Destination destination, List<InetAddress> addresses, boolean viaProxy, EgressVerdict egress)
        implements Routing {
    public Authority authority() {
        return destination.authority();
    }

    public boolean isStdio() {
        return destination.host().isStdio();
    }

    @Override
    public @Nullable InetAddress address() {
        return addresses.isEmpty() ? null : addresses.get(0);
    }
}

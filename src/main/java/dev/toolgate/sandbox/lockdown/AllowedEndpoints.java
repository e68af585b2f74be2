package dev.toolgate.sandbox.lockdown;

import dev.toolgate.net.Authority;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.Stream;

/** The addresses that a sandbox may still dial: the gateway's over TCP, and a resolver's over UDP and TCP. */
public record AllowedEndpoints(List<InetSocketAddress> gateways, List<InetSocketAddress> resolvers) {
    static final int QUIC_PORT = 443;

    public AllowedEndpoints {
        Stream.concat(gateways.stream(), resolvers.stream()).forEach(AllowedEndpoints::requireDialable);
        resolvers.forEach(resolver -> requireResolverPort(resolver.getPort()));
    }

    static void requireResolverPort(int port) {
        if (port == QUIC_PORT) {
            throw new IllegalArgumentException("a resolver cannot be on port 443: UDP 443 is QUIC, which stays shut");
        }
    }

    private static void requireDialable(InetSocketAddress endpoint) {
        InetAddress address = endpoint.getAddress();
        if (address.isAnyLocalAddress() || address.isLoopbackAddress() || endpoint.getPort() == 0) {
            throw new IllegalArgumentException(
                    "a sandbox cannot dial " + Authority.of(endpoint) + "; give the address and port that it uses");
        }
    }
}

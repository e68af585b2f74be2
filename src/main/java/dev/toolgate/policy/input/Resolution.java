package dev.toolgate.policy.input;

import dev.toolgate.net.Host;
import java.net.InetAddress;
import java.util.List;
import java.util.Set;

/**
 * How a host is reached.
 *
 * @param addresses empty if they are not known here, as when only a company proxy can resolve the name
 * @param viaProxy whether the company proxy carries the traffic
 * @param spellings the longer and shorter names that the search list makes of the same host
 */
public record Resolution(List<InetAddress> addresses, boolean viaProxy, Set<Host> spellings) {
    public Resolution(List<InetAddress> addresses, boolean viaProxy) {
        this(addresses, viaProxy, Set.of());
    }
}

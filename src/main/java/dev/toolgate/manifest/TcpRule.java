package dev.toolgate.manifest;

import dev.toolgate.manifest.syntax.Location;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Cidr;
import java.net.InetAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One entry of a profile's {@code tcpRules}. If any entry of {@code match} holds, it ends the whole chain. */
public record TcpRule(String name, Location location, boolean allow, List<Target> match) {
    /** Both lists are any-of, and an empty one always holds. */
    public record Target(List<Cidr> cidrs, List<Integer> ports) {}

    /** An address that is not known is only in a range of all addresses. */
    public boolean matches(@Nullable InetAddress address, int port) {
        for (Target target : match) {
            if ((target.ports().isEmpty() || target.ports().contains(port))
                    && (target.cidrs().isEmpty()
                            || target.cidrs().stream().anyMatch(range -> covers(range, address)))) {
                return true;
            }
        }
        return false;
    }

    /** An IPv4 address inside an IPv6 one is enough to deny, but not to allow. */
    private boolean covers(Cidr range, @Nullable InetAddress address) {
        return address == null
                ? range.prefix() == 0
                : range.contains(address) || (!allow && range.contains(Addresses.unwrap(address)));
    }
}

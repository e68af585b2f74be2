package dev.toolgate.node;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The node's own addresses, which callers may not reach through its gateway. */
public final class NodeAddresses implements Predicate<InetAddress> {
    /** kube-proxy's IPVS mode puts every Service's address on this interface. */
    private static final String SERVICES = "kube-ipvs0";

    private volatile Set<InetAddress> addresses = Set.of();

    void refresh() throws IOException {
        addresses = NetworkInterface.networkInterfaces()
                .filter(device -> !device.getName().equals(SERVICES))
                .flatMap(NetworkInterface::inetAddresses)
                .collect(Collectors.toSet());
    }

    @Override
    public boolean test(InetAddress address) {
        return addresses.contains(address);
    }
}

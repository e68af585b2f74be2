package dev.toolgate.node;

import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The node's own addresses, which callers may not reach through its gateway. */
public final class NodeAddresses implements Predicate<InetAddress> {
    /** kube-proxy's IPVS mode puts every Service's address on this interface. */
    private static final String SERVICES = "kube-ipvs0";

    private volatile Set<InetAddress> addresses = Set.of();

    /** The listing fails if a device is removed meanwhile, and the last one then stands. */
    void refresh() throws SocketException {
        try {
            addresses = NetworkInterface.networkInterfaces()
                    .filter(device -> !device.getName().equals(SERVICES))
                    .flatMap(NetworkInterface::inetAddresses)
                    .collect(Collectors.toSet());
        } catch (SocketException e) {
            if (addresses.isEmpty()) {
                throw e;
            }
        }
    }

    @Override
    public boolean test(InetAddress address) {
        return addresses.contains(address);
    }
}

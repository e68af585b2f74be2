package dev.toolgate.policy.egress;

import dev.toolgate.net.Addresses;
import dev.toolgate.net.Cidr;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.Reason;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps callers away from what only the gateway's own host should reach.
 *
 * @param allowed guarded ranges that the operator has opened
 * @param ownListener whether dialling that address would reach this gateway
 * @param ownNode whether the address is one of the Kubernetes node that the gateway runs on
 */
public record BlockedAddresses(
        List<Cidr> allowed, Predicate<InetSocketAddress> ownListener, Predicate<InetAddress> ownNode) {
    private static final InetAddress BROADCAST = Addresses.parse("255.255.255.255");

    /** The metadata services that are not link-local. */
    private static final Set<InetAddress> METADATA = Stream.of(
                    "100.100.100.200", // Alibaba Cloud
                    "fd00:100::100:200", // Alibaba Cloud
                    "168.63.129.16", // Azure
                    "192.0.0.192", // Oracle Cloud
                    "fd00:c1::a9fe:a9fe", // Oracle Cloud
                    "fd00:ec2::254", // AWS
                    "fd00:ec2::23", // AWS, EKS Pod Identity
                    "fd20:ce::254", // Google Cloud
                    "fd00:42::42", // Scaleway
                    "fd00:a9fe:a9fe::1") // Akamai
            .map(Addresses::parse)
            .collect(Collectors.toUnmodifiableSet());

    public BlockedAddresses {
        allowed = List.copyOf(allowed);
    }

    public BlockedAddresses(List<Cidr> allowed, Predicate<InetSocketAddress> ownListener) {
        this(allowed, ownListener, address -> false);
    }

    public EgressVerdict check(InetAddress address, int port) {
        InetAddress inner = Addresses.unwrap(address);
        if (isOwnListener(address, port) || (!inner.equals(address) && isOwnListener(inner, port))) {
            return new EgressVerdict(
                    Reason.OWN_LISTENER, null, "the gateway's own listeners cannot be reached through it");
        }
        String guarded = guardedAs(inner);
        if (guarded == null || isAllowed(address) || isAllowed(inner)) {
            return EgressVerdict.UNRESTRICTED;
        }
        return new EgressVerdict(
                Reason.GUARDED_ADDRESS,
                null,
                Addresses.text(address) + " is " + guarded + " address, which needs --allow-destination");
    }

    private boolean isOwnListener(InetAddress address, int port) {
        return ownListener.test(new InetSocketAddress(address, port));
    }

    private boolean isAllowed(InetAddress address) {
        for (Cidr range : allowed) {
            if (range.contains(address)) {
                return true;
            }
        }
        return false;
    }

    private @Nullable String guardedAs(InetAddress address) {
        if (address.isLoopbackAddress()) {
            return "a loopback";
        } else if (address.isLinkLocalAddress()) {
            return "a link-local";
        } else if (address.isMulticastAddress()) {
            return "a multicast";
        } else if (address instanceof Inet4Address ? address.getAddress()[0] == 0 : address.isAnyLocalAddress()) {
            return "an unspecified";
        } else if (address.equals(BROADCAST)) {
            return "the broadcast";
        }
        return METADATA.contains(address) ? "a cloud metadata" : ownNode.test(address) ? "the node's own" : null;
    }
}

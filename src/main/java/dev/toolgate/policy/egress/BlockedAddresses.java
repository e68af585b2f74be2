package dev.toolgate.policy.egress;

import dev.toolgate.net.Addresses;
import dev.toolgate.net.Cidr;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.Reason;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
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
 */
public record BlockedAddresses(List<Cidr> allowed, Predicate<InetSocketAddress> ownListener) {
    private static final int IPV4_BYTES = 4;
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

    /** A range of IPv6 addresses that each hold an IPv4 address, from byte {@code offset} on. */
    private record Embedding(Cidr range, int offset) {}

    private static final List<Embedding> EMBEDDINGS = List.of(
            new Embedding(Cidr.parse("::/96"), 12), // IPv4-compatible
            new Embedding(Cidr.parse("::ffff:0:0:0/96"), 12), // IPv4-translated
            new Embedding(Cidr.parse("64:ff9b::/96"), 12), // NAT64
            new Embedding(Cidr.parse("64:ff9b:1::/48"), 12), // NAT64, local use
            new Embedding(Cidr.parse("2002::/16"), 2)); // 6to4

    public BlockedAddresses {
        allowed = List.copyOf(allowed);
    }

    public EgressVerdict check(InetAddress address, int port) {
        InetAddress inner = address instanceof Inet6Address ? unwrap(address) : address;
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

    private static @Nullable String guardedAs(InetAddress address) {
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
        return METADATA.contains(address) ? "a cloud metadata" : null;
    }

    /** The IPv4 address inside an IPv6 one, or else that address itself. */
    private static InetAddress unwrap(InetAddress address) {
        if (address.isLoopbackAddress() || address.isAnyLocalAddress()) {
            return address;
        }
        byte[] bytes = address.getAddress();
        for (Embedding embedding : EMBEDDINGS) {
            if (embedding.range().contains(address)) {
                return address(Arrays.copyOfRange(bytes, embedding.offset(), embedding.offset() + IPV4_BYTES));
            }
        }
        // A resolver can hand over an IPv4-mapped address as IPv6; built anew, it is IPv4.
        return address(bytes);
    }

    private static InetAddress address(byte[] bytes) {
        try {
            return InetAddress.getByAddress(bytes);
        } catch (UnknownHostException e) {
            throw new AssertionError("an address has 4 or 16 bytes", e);
        }
    }
}

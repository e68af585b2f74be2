package dev.toolgate.sandbox.lockdown;

import com.google.common.net.InetAddresses;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Cidr;
import java.math.BigInteger;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** An IP version, in the words of nftables. */
enum Family {
    IPV4("ip", 32),
    IPV6("ip6", 128);

    private final String keyword;
    private final int bits;

    Family(String keyword, int bits) {
        this.keyword = keyword;
        this.bits = bits;
    }

    static Family of(InetAddress address) {
        return address instanceof Inet4Address ? IPV4 : IPV6;
    }

    static Cidr only(InetAddress address) {
        return new Cidr(address, of(address).bits);
    }

    /**
     * The ranges of this family as an nftables set, if there are any. Nested ranges are dropped, as nftables refuses
     * overlaps.
     */
    Optional<String> set(Collection<Cidr> ranges) {
        List<Cidr> sorted = ranges.stream()
                .filter(range -> of(range.base()) == this)
                .map(this::masked)
                .sorted(Comparator.comparing((Cidr range) -> InetAddresses.toBigInteger(range.base()))
                        .thenComparingInt(Cidr::prefix))
                .toList();
        List<String> elements = new ArrayList<>();
        Cidr last = null;
        for (Cidr range : sorted) {
            if (last == null || !last.contains(range.base())) {
                elements.add(range.prefix() == bits ? Addresses.text(range.base()) : range.toString());
                last = range;
            }
        }
        return elements.isEmpty() ? Optional.empty() : Optional.of("{ " + String.join(", ", elements) + " }");
    }

    private Cidr masked(Cidr range) {
        int free = bits - range.prefix();
        BigInteger first =
                InetAddresses.toBigInteger(range.base()).shiftRight(free).shiftLeft(free);
        return new Cidr(
                this == IPV4 ? InetAddresses.fromIPv4BigInteger(first) : InetAddresses.fromIPv6BigInteger(first),
                range.prefix());
    }

    @Override
    public String toString() {
        return keyword;
    }
}

package dev.toolgate.net;

import com.google.common.base.CharMatcher;
import com.google.common.net.InetAddresses;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;

/** IP addresses to and from text, never through DNS. */
public final class Addresses {
    private static final CharMatcher LITERAL = CharMatcher.anyOf("0123456789abcdefABCDEF.:");

    private static final int IPV4_BYTES = 4;

    /** A range of IPv6 addresses that each hold an IPv4 address, from byte {@code offset} on. */
    private record Embedding(Cidr range, int offset) {}

    private static final List<Embedding> EMBEDDINGS = List.of(
            new Embedding(Cidr.parse("::/96"), 12), // IPv4-compatible
            new Embedding(Cidr.parse("::ffff:0:0:0/96"), 12), // IPv4-translated
            new Embedding(Cidr.parse("64:ff9b::/96"), 12), // NAT64
            new Embedding(Cidr.parse("64:ff9b:1::/48"), 12), // NAT64, local use
            new Embedding(Cidr.parse("2002::/16"), 2)); // 6to4

    private Addresses() {}

    /** Reads a dotted quad or an IPv6 address with no zone. An IPv4-mapped address comes back as IPv4. */
    public static InetAddress parse(String text) {
        if (!LITERAL.matchesAllOf(text) || !InetAddresses.isInetAddress(text)) {
            throw new IllegalArgumentException(text + " is not an IP address");
        }
        return InetAddresses.forString(text);
    }

    /** The shortest form, without the zone that a socket may have attached. */
    public static String text(InetAddress address) {
        String text = InetAddresses.toAddrString(address);
        int zone = text.indexOf('%');
        return zone < 0 ? text : text.substring(0, zone);
    }

    /** An IPv4-mapped address comes back as IPv4. */
    public static InetAddress of(byte[] bytes) {
        try {
            return InetAddress.getByAddress(bytes);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException("an address has 4 or 16 bytes", e);
        }
    }

    /** The IPv4 address inside an IPv6 one, or else that address itself. */
    public static InetAddress unwrap(InetAddress address) {
        if (address instanceof Inet4Address || address.isLoopbackAddress() || address.isAnyLocalAddress()) {
            return address;
        }
        byte[] bytes = address.getAddress();
        for (Embedding embedding : EMBEDDINGS) {
            if (embedding.range().contains(address)) {
                return of(Arrays.copyOfRange(bytes, embedding.offset(), embedding.offset() + IPV4_BYTES));
            }
        }
        return of(bytes);
    }
}

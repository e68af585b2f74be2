package dev.toolgate.net;

import com.google.common.base.CharMatcher;
import com.google.common.net.InetAddresses;
import java.net.InetAddress;

/** IP addresses to and from text, never through DNS. */
public final class Addresses {
    private static final CharMatcher LITERAL = CharMatcher.anyOf("0123456789abcdefABCDEF.:");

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
}

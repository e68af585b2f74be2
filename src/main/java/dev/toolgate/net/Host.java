package dev.toolgate.net;

import com.google.common.base.Ascii;
import java.net.Inet6Address;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * A host in the one spelling that policy compares: a name in lower case without a final dot, or an address.
 *
 * @param text the name, or the address in its shortest form without brackets
 * @param address set when the host is a bare address
 * @param rooted whether the name was written with a final dot, so that no search list may complete it
 */
public record Host(String text, @Nullable InetAddress address, boolean rooted) {
    /** Rules know a stdio MCP server by its name and this suffix. */
    public static final String STDIO_SUFFIX = ".stdio.internal";

    private static final int MAX_NAME = 253;
    private static final int MAX_LABEL = 63;

    public static Host of(InetAddress address) {
        return new Host(Addresses.text(address), address, true);
    }

    /** Reads a name, an IPv4 address, or an IPv6 address with or without brackets. */
    public static Host parse(String text) {
        if (text.indexOf(':') >= 0) {
            boolean bracketed = text.startsWith("[") && text.endsWith("]");
            return of(Addresses.parse(bracketed ? text.substring(1, text.length() - 1) : text));
        }
        String name = Ascii.toLowerCase(text.endsWith(".") ? text.substring(0, text.length() - 1) : text);
        if (!isName(name)) {
            throw new IllegalArgumentException("not a host name or address: " + text);
        }
        // Resolvers read 127.1 and 0x7f000001 as addresses, so a host that ends in a number must be a dotted quad.
        return endsInNumber(name) ? of(Addresses.parse(name)) : new Host(name, null, text.endsWith("."));
    }

    /** Compares only the text, as rules do. This runs on every request. */
    @Override
    public boolean equals(Object other) {
        return other instanceof Host host && text.equals(host.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    /** Whether this names a stdio MCP server, which has no address and is never asked of DNS. */
    public boolean isStdio() {
        return text.endsWith(STDIO_SUFFIX);
    }

    public boolean isAddress() {
        return address != null;
    }

    /** As written in a URL: an IPv6 address is in brackets. */
    @Override
    public String toString() {
        return address instanceof Inet6Address ? "[" + text + "]" : text;
    }

    private static boolean isName(String name) {
        int label = 0;
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            if (c == '.' && label > 0) {
                label = 0;
            } else if (!isLabelCharacter(c) || ++label > MAX_LABEL) {
                return false;
            }
        }
        return label > 0 && name.length() <= MAX_NAME;
    }

    private static boolean isLabelCharacter(char c) {
        return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '_';
    }

    private static boolean endsInNumber(String name) {
        int start = name.lastIndexOf('.') + 1;
        boolean hex = name.startsWith("0x", start);
        for (int i = hex ? start + 2 : start; i < name.length(); i++) {
            if (Character.digit(name.charAt(i), hex ? 16 : 10) < 0) {
                return false;
            }
        }
        return true;
    }
}

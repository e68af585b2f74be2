package dev.toolgate.net;

import com.google.common.primitives.Ints;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.Arrays;

/** A range of addresses of one family. Bits of {@code base} past the prefix are ignored. */
public record Cidr(InetAddress base, int prefix) {
    private static final int MAPPING_BITS = 96;

    /** Reads {@code address/prefix}; a bare address is a range of one. */
    public static Cidr parse(String text) {
        int slash = text.indexOf('/');
        InetAddress base = Addresses.parse(slash < 0 ? text : text.substring(0, slash));
        int bits = base.getAddress().length * Byte.SIZE;
        Integer prefix = slash < 0 ? Integer.valueOf(bits) : Ints.tryParse(text.substring(slash + 1));
        // An IPv4-mapped range has come back as IPv4, and its prefix counts the mapping too.
        if (prefix != null && prefix >= MAPPING_BITS && base instanceof Inet4Address && text.contains(":")) {
            prefix -= MAPPING_BITS;
        }
        if (prefix == null || prefix < 0 || prefix > bits) {
            throw new IllegalArgumentException("the prefix of " + text + " is not a number from 0 to " + bits);
        }
        return new Cidr(base, prefix);
    }

    public boolean contains(InetAddress address) {
        byte[] ours = base.getAddress();
        byte[] theirs = address.getAddress();
        int whole = prefix / Byte.SIZE;
        int rest = prefix % Byte.SIZE;
        return ours.length == theirs.length
                && Arrays.equals(ours, 0, whole, theirs, 0, whole)
                && (rest == 0 || ((ours[whole] ^ theirs[whole]) & 0xff) >> (Byte.SIZE - rest) == 0);
    }

    @Override
    public String toString() {
        return Addresses.text(base) + "/" + prefix;
    }
}

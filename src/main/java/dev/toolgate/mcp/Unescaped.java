package dev.toolgate.mcp;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.HexFormat;

/** Any text with the escapes of JSON resolved, so that a search sees what a parser would. Those beyond ASCII stay. */
final class Unescaped {
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long EACH_BYTE = 0x0101010101010101L;

    /** The first {@link #length} are the text. */
    final byte[] bytes;

    final int length;
    /** Whether resolving it again might change it. */
    final boolean mayHoldEscapes;

    private final byte[] source;
    private final int sourceLength;

    Unescaped(byte[] source, int sourceLength) {
        this.source = source;
        this.sourceLength = sourceLength;
        bytes = new byte[sourceLength];
        int end = 0;
        boolean backslash = false;
        for (int at = 0; at < sourceLength; ) {
            int plain = sourceLength - at < Long.BYTES ? 0 : copyPlain(at, end);
            at += plain;
            end += plain;
            if (plain < Long.BYTES) {
                int width = width(at);
                byte meant = width == 1 ? source[at] : width == 2 ? shortEscape(source[at + 1]) : hex(at + 4);
                backslash |= meant == '\\';
                bytes[end++] = meant;
                at += width;
            }
        }
        length = end;
        mayHoldEscapes = backslash && end < sourceLength;
    }

    /** Copies eight bytes at once, and says how many of them come before any backslash. */
    private int copyPlain(int from, int to) {
        long word = (long) LONGS.get(source, from);
        LONGS.set(bytes, to, word);
        // Subtracting 1 from each byte first borrows at the lowest one that is zero, and sets its top bit.
        long zeroAtBackslash = word ^ ('\\' * EACH_BYTE);
        return Long.numberOfTrailingZeros((zeroAtBackslash - EACH_BYTE) & ~zeroAtBackslash & (0x80 * EACH_BYTE))
                / Byte.SIZE;
    }

    /** Where those ascending positions are in the text that it was made from. */
    int[] positionsInSource(int[] positions) {
        int[] found = new int[positions.length];
        int at = 0;
        int plain = 0;
        for (int i = 0; i < positions.length; i++) {
            for (; plain < positions[i]; plain++) {
                at += width(at);
            }
            found[i] = at;
        }
        return found;
    }

    private int width(int at) {
        if (source[at] != '\\' || at + 1 == sourceLength) {
            return 1;
        }
        if (shortEscape(source[at + 1]) != 0) {
            return 2;
        }
        boolean ascii = at + 5 < sourceLength
                && source[at + 1] == 'u'
                && source[at + 2] == '0'
                && source[at + 3] == '0'
                && source[at + 4] >= '0'
                && source[at + 4] <= '7'
                && HexFormat.isHexDigit(source[at + 5]);
        return ascii ? 6 : 1;
    }

    /** What the letter means after a backslash, or 0. */
    private static byte shortEscape(byte letter) {
        return switch (letter) {
            case '"', '\\', '/' -> letter;
            case 'b' -> '\b';
            case 'f' -> '\f';
            case 'n' -> '\n';
            case 'r' -> '\r';
            case 't' -> '\t';
            default -> 0;
        };
    }

    private byte hex(int at) {
        return (byte) (HexFormat.fromHexDigit(source[at]) << 4 | HexFormat.fromHexDigit(source[at + 1]));
    }
}

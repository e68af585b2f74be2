package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.HexFormat;

/** Resolves the escapes of JSON in any text, so that a search sees what a parser would. Those beyond ASCII stay. */
final class Unescaped {
    private static final String SHORT = "\"\\/bfnrt";
    private static final String MEANT = "\"\\/\b\f\n\r\t";

    private Unescaped() {}

    /** One character for each byte, as in {@code text}. */
    static String of(String text) {
        int slash = text.indexOf('\\');
        if (slash < 0) {
            return text;
        }
        byte[] bytes = text.getBytes(ISO_8859_1);
        int at = 0;
        int end = 0;
        for (; slash >= 0; slash = text.indexOf('\\', at)) {
            System.arraycopy(bytes, at, bytes, end, slash - at);
            end += slash - at;
            int width = width(text, slash);
            bytes[end++] = (byte)
                    (width == 1
                            ? '\\'
                            : width == 2
                                    ? MEANT.charAt(SHORT.indexOf(text.charAt(slash + 1)))
                                    : HexFormat.fromHexDigits(text, slash + 4, slash + 6));
            at = slash + width;
        }
        System.arraycopy(bytes, at, bytes, end, bytes.length - at);
        return new String(bytes, 0, end + bytes.length - at, ISO_8859_1);
    }

    /** Where those ascending positions in {@code of(text)} are in {@code text}. */
    static int[] positionsIn(String text, int[] positions) {
        int[] found = new int[positions.length];
        int at = 0;
        int plain = 0;
        for (int i = 0; i < positions.length; i++) {
            for (; plain < positions[i]; plain++) {
                at += width(text, at);
            }
            found[i] = at;
        }
        return found;
    }

    private static int width(String text, int at) {
        if (text.charAt(at) != '\\' || at + 1 == text.length()) {
            return 1;
        }
        if (SHORT.indexOf(text.charAt(at + 1)) >= 0) {
            return 2;
        }
        boolean ascii = text.startsWith("u00", at + 1)
                && at + 5 < text.length()
                && text.charAt(at + 4) >= '0'
                && text.charAt(at + 4) <= '7'
                && HexFormat.isHexDigit(text.charAt(at + 5));
        return ascii ? 6 : 1;
    }
}

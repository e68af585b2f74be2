package dev.toolgate.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import java.util.HexFormat;

/**
 * Converts between Unicode text, as in a policy, and wire text, as in a request, where each character is one UTF-8
 * byte.
 */
public final class WireText {
    private static final int ESCAPE_LENGTH = 3;

    private WireText() {}

    public static String toBytes(String text) {
        return new String(text.getBytes(UTF_8), ISO_8859_1);
    }

    public static String toText(String bytes) {
        return CharMatcher.ascii().matchesAllOf(bytes) ? bytes : new String(bytes.getBytes(ISO_8859_1), UTF_8);
    }

    /** Undoes {@code %XX} escapes once. A {@code %} that starts none stays. */
    public static String unescape(String bytes) {
        if (bytes.indexOf('%') < 0) {
            return bytes;
        }
        StringBuilder plain = new StringBuilder(bytes.length());
        int i = 0;
        while (i < bytes.length()) {
            int escaped = escapeAt(bytes, i);
            plain.append(escaped < 0 ? bytes.charAt(i) : (char) escaped);
            i += escaped < 0 ? 1 : ESCAPE_LENGTH;
        }
        return plain.toString();
    }

    /** Undoes escapes until none is left, as a chain of servers might, in one pass. */
    public static String unescapeFully(String bytes) {
        if (bytes.indexOf('%') < 0) {
            return bytes;
        }
        StringBuilder plain = new StringBuilder(bytes.length());
        for (int i = 0; i < bytes.length(); i++) {
            plain.append(bytes.charAt(i));
            int escaped;
            while ((escaped = escapeAt(plain, plain.length() - ESCAPE_LENGTH)) >= 0) {
                plain.setLength(plain.length() - ESCAPE_LENGTH);
                plain.append((char) escaped);
            }
        }
        return plain.toString();
    }

    private static int escapeAt(CharSequence bytes, int at) {
        boolean escape = at >= 0
                && at + ESCAPE_LENGTH <= bytes.length()
                && bytes.charAt(at) == '%'
                && HexFormat.isHexDigit(bytes.charAt(at + 1))
                && HexFormat.isHexDigit(bytes.charAt(at + 2));
        return escape ? HexFormat.fromHexDigits(bytes, at + 1, at + ESCAPE_LENGTH) : -1;
    }
}

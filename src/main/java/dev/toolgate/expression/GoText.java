package dev.toolgate.expression;

import com.google.common.base.Ascii;
import com.google.common.net.PercentEscaper;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Go's ways to escape text. */
final class GoText {
    /** The letters that stand for the characters from {@link #FIRST_CONTROL} on. */
    static final String CONTROL_LETTERS = "abtnvfr";

    static final int FIRST_CONTROL = 7;

    private static final PercentEscaper QUERY = new PercentEscaper("-_.~", true);

    private GoText() {}

    /** Replaces each code point for which {@code escape} does not give null. */
    private static String escape(String text, IntFunction<@Nullable String> escape) {
        StringBuilder out = new StringBuilder(text.length());
        text.codePoints().forEach(code -> {
            String escaped = escape.apply(code);
            if (escaped == null) {
                out.appendCodePoint(code);
            } else {
                out.append(escaped);
            }
        });
        return out.toString();
    }

    static String printable(String text) {
        return escape(text, code -> isPrintable(code) ? null : escaped(code));
    }

    static String quote(String text, char quote, boolean asciiOnly) {
        return quote
                + escape(text, code -> {
                    if (code == quote || code == '\\') {
                        return "\\" + (char) code;
                    }
                    return isPrintable(code) && !(asciiOnly && code > '~') ? null : escaped(code);
                })
                + quote;
    }

    private static String escaped(int code) {
        if (code >= FIRST_CONTROL && code < FIRST_CONTROL + CONTROL_LETTERS.length()) {
            return "\\" + CONTROL_LETTERS.charAt(code - FIRST_CONTROL);
        }
        if (code < 0x80) {
            return "\\x" + hex(code, 2);
        }
        return Character.isBmpCodePoint(code) ? "\\u" + hex(code, 4) : "\\U" + hex(code, 8);
    }

    static String json(String text) {
        return '"'
                + escape(wellFormed(text), code -> switch (code) {
                    case '"', '\\' -> "\\" + (char) code;
                    case '\b', '\f', '\n', '\r', '\t' -> escaped(code);
                    case '<', '>', '&', 0x2028, 0x2029 -> "\\u" + hex(code, 4);
                    default -> code < ' ' ? "\\u" + hex(code, 4) : null;
                })
                + '"';
    }

    static String html(String text) {
        return escape(text, code -> switch (code) {
            case 0 -> "\uFFFD";
            case '"' -> "&#34;";
            case '\'' -> "&#39;";
            case '&' -> "&amp;";
            case '<' -> "&lt;";
            case '>' -> "&gt;";
            default -> null;
        });
    }

    static String js(String text) {
        return escape(text, code -> {
            if (code == '\\' || code == '\'' || code == '"') {
                return "\\" + (char) code;
            }
            boolean plain = (isPrintable(code) || code == Ascii.DEL) && "<>&=".indexOf(code) < 0;
            return plain ? null : "\\u" + Ascii.toUpperCase(hex(code, 4));
        });
    }

    static String urlQuery(String text) {
        return QUERY.escape(wellFormed(text));
    }

    /** Maps code points one to one, as Go does, so that no letter becomes two. */
    static String mapCase(String text, boolean upper) {
        return escape(
                text, code -> Character.toString(upper ? Character.toUpperCase(code) : Character.toLowerCase(code)));
    }

    /** JSON can spell half of a surrogate pair, which has no UTF-8. */
    static String wellFormed(String text) {
        return escape(text, code -> Character.getType(code) == Character.SURROGATE ? "\uFFFD" : null);
    }

    static String hex(long number, int leastDigits) {
        String digits = Long.toHexString(number);
        return "0".repeat(Math.max(0, leastDigits - digits.length())) + digits;
    }

    private static boolean isPrintable(int code) {
        return switch (Character.getType(code)) {
            case Character.CONTROL,
                    Character.FORMAT,
                    Character.SURROGATE,
                    Character.PRIVATE_USE,
                    Character.UNASSIGNED,
                    Character.SPACE_SEPARATOR,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR -> code == ' ';
            default -> true;
        };
    }
}

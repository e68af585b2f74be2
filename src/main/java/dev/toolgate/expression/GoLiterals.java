package dev.toolgate.expression;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Longs;
import java.io.ByteArrayOutputStream;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads Go's string, character and number literals. Each method gives null for one that is malformed. */
final class GoLiterals {
    private static final Pattern PIECE = Pattern.compile(
            "([^\\\\]++)|\\\\(?:([abfnrtv\\\\'\"])|([0-3][0-7]{2})|x(\\p{XDigit}{2})|(u\\p{XDigit}{4}|U00\\p{XDigit}{6}))");
    private static final Pattern STRAY_UNDERSCORE = Pattern.compile("(?<![\\p{XDigit}xXoO])_|_(?!\\p{XDigit})");
    private static final Pattern INTEGER =
            Pattern.compile("([+-]?)(?:0[xX](\\p{XDigit}+)|0[bB]([01]+)|0[oO]?([0-7]+)|(0|[1-9]\\d*))");
    private static final int[] RADIX_OF_GROUP = {0, 0, 16, 2, 8, 10};
    private static final Pattern FLOAT = Pattern.compile(
            "[+-]?(?:(?=.*[.eE])\\d*+\\.?\\d*+(?:[eE][+-]?\\d+)?|0[xX](?=\\.?\\p{XDigit})\\p{XDigit}*+\\.?\\p{XDigit}*+[pP][+-]?\\d+)");

    private GoLiterals() {}

    static @Nullable String string(String literal) {
        String inner = literal.substring(1, literal.length() - 1);
        if (literal.startsWith("`")) {
            return inner.replace("\r", "");
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Matcher piece = PIECE.matcher(inner);
        for (int at = 0; at < inner.length(); at = piece.end()) {
            if (!piece.region(at, inner.length()).lookingAt()) {
                return null;
            }
            int code = piece.group(1) != null ? 0 : escape(piece, literal.charAt(0));
            if (code < 0) {
                return null;
            } else if (piece.group(3) != null || piece.group(4) != null) {
                bytes.write(code);
            } else {
                bytes.writeBytes(requireNonNullElse(piece.group(1), Character.toString(code))
                        .getBytes(UTF_8));
            }
        }
        return bytes.toString(UTF_8);
    }

    static @Nullable Long character(String literal) {
        String inner = literal.substring(1, literal.length() - 1);
        Matcher piece = PIECE.matcher(inner);
        if (!piece.matches() || (piece.group(1) != null && inner.codePoints().count() != 1)) {
            return null;
        }
        long code = piece.group(1) != null ? inner.codePointAt(0) : escape(piece, '\'');
        return code < 0 ? null : code;
    }

    /** What an escape stands for, or -1. */
    private static int escape(Matcher piece, char quote) {
        if (piece.group(2) != null) {
            char letter = piece.group(2).charAt(0);
            int control = GoText.CONTROL_LETTERS.indexOf(letter);
            return control >= 0 ? GoText.FIRST_CONTROL + control : letter == '\\' || letter == quote ? letter : -1;
        }
        int code = piece.group(3) != null
                ? Integer.parseInt(piece.group(3), 8)
                : Integer.parseInt(piece.group().substring(2), 16);
        return Character.isValidCodePoint(code) && Character.getType(code) != Character.SURROGATE ? code : -1;
    }

    static @Nullable Object number(String literal) {
        if (STRAY_UNDERSCORE.matcher(literal).find()) {
            return null;
        }
        String digits = literal.replace("_", "");
        Matcher integer = INTEGER.matcher(digits);
        if (integer.matches()) {
            int group = 2;
            while (integer.group(group) == null) {
                group++;
            }
            return Longs.tryParse(integer.group(1).replace("+", "") + integer.group(group), RADIX_OF_GROUP[group]);
        }
        double value = FLOAT.matcher(digits).matches() ? Double.parseDouble(digits) : Double.NaN;
        return Double.isFinite(value) ? value : null;
    }
}

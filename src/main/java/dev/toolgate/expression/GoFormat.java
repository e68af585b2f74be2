package dev.toolgate.expression;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Go's fmt for the values of a template. One instance is one directive, such as {@code %-8s}. */
record GoFormat(String flags, int width, int precision, char verb) {
    private static final GoFormat PLAIN = new GoFormat("", 0, -1, 'v');
    private static final Pattern DIRECTIVE =
            Pattern.compile("(?s)%([-+# 0]*+)(\\d{0,6}+)(?:\\.(\\d{0,6}+))?+(?:\\[(\\d{1,7})])?+(.?)");
    private static final int FLOAT_STEPS = 32;

    /** A value as an action prints it. */
    static String shown(@Nullable Object value, Budget budget) {
        return value == null ? "<no value>" : plain(value, budget);
    }

    static String plain(@Nullable Object value, Budget budget) {
        return PLAIN.format(value, budget);
    }

    /** Puts a space between two values if neither is a string. */
    static String print(List<@Nullable Object> values, Budget budget) {
        StringBuilder out = new StringBuilder();
        for (int i = 0; i < values.size(); i++) {
            boolean spaced = i > 0 && !(values.get(i) instanceof String) && !(values.get(i - 1) instanceof String);
            out.append(spaced ? " " : "").append(plain(values.get(i), budget));
        }
        return out.toString();
    }

    static String printf(String format, List<@Nullable Object> values, Budget budget) {
        StringBuilder out = new StringBuilder();
        Matcher directive = DIRECTIVE.matcher(format);
        int next = 0;
        boolean reordered = false;
        while (directive.find()) {
            budget.steps(1);
            directive.appendReplacement(out, "");
            String verb = directive.group(5);
            int index = directive.group(4) == null ? next : number(directive.group(4)) - 1;
            reordered |= directive.group(4) != null;
            if (verb.equals("*") || (verb.equals("v") && directive.group(1).contains("#"))) {
                throw new Failure("* and %#v are not supported");
            } else if (!verb.isEmpty() && Character.isDigit(verb.charAt(0))) {
                throw new Failure("a width or precision has more than six digits");
            } else if (verb.isEmpty() || verb.equals("%")) {
                out.append(verb.isEmpty() ? "%!(NOVERB)" : "%");
            } else if (index < 0 || index >= values.size()) {
                out.append("%!").append(verb).append(directive.group(4) == null ? "(MISSING)" : "(BADINDEX)");
            } else {
                int precision = directive.group(3) == null ? -1 : number(directive.group(3));
                out.append(new GoFormat(directive.group(1), number(directive.group(2)), precision, verb.charAt(0))
                        .format(values.get(index), budget));
                next = index + 1;
            }
        }
        directive.appendTail(out);
        if (!reordered && next < values.size()) {
            out.append(values.stream()
                    .skip(next)
                    .map(value -> PLAIN.labelled(value, budget))
                    .collect(Collectors.joining(", ", "%!(EXTRA ", ")")));
        }
        return out.toString();
    }

    private static int number(String digits) {
        return digits.isEmpty() ? 0 : Integer.parseInt(digits);
    }

    private String format(@Nullable Object value, Budget budget) {
        budget.steps(1L + flags.length() + Math.max(0, precision) + (value instanceof Double ? FLOAT_STEPS : 0));
        budget.spend(width + (value instanceof String text ? text.length() : 0L));
        if (verb == 'T') {
            return pad(value == null ? "<nil>" : GoValues.kind(value));
        }
        if (value instanceof List<?> list) {
            return list.stream().map(item -> inner(item, budget)).collect(Collectors.joining(" ", "[", "]"));
        }
        if (value instanceof Map<?, ?> map) {
            return GoValues.keys(map, budget).stream()
                    .map(key -> format(key, budget) + ":" + inner(map.get(key), budget))
                    .collect(Collectors.joining(" ", "map[", "]"));
        }
        if (value instanceof GoValues.Struct struct) {
            return struct.fields().entrySet().stream()
                    .map(field ->
                            (verb == 'v' && has('+') ? field.getKey() + ":" : "") + format(field.getValue(), budget))
                    .collect(Collectors.joining(" ", "{", "}"));
        }
        String text = scalar(value);
        return text != null ? text : "%!" + verb + "(" + labelled(value, budget) + ")";
    }

    private String inner(@Nullable Object item, Budget budget) {
        return (item == null ? PLAIN : this).format(item, budget);
    }

    private String labelled(@Nullable Object value, Budget budget) {
        return value == null
                ? "<nil>"
                : GoValues.kind(value) + "=" + new GoFormat(flags, width, precision, 'v').format(value, budget);
    }

    /** Null if the verb does not suit the value. */
    private @Nullable String scalar(@Nullable Object value) {
        if (value instanceof String text) {
            return string(text);
        }
        if (value instanceof Long number) {
            return integer(number);
        }
        if (value instanceof Double number) {
            return real(number);
        }
        return verb == 'v' || (verb == 't' && value != null) ? pad(Objects.toString(value, "<nil>")) : null;
    }

    private @Nullable String string(String whole) {
        if (verb == 'x' || verb == 'X') {
            byte[] bytes = whole.getBytes(UTF_8);
            int length = precision < 0 ? bytes.length : Math.min(precision, bytes.length);
            String prefix = has('#') && length > 0 ? "0x" : "";
            return pad(cased(
                    prefix + HexFormat.ofDelimiter(has(' ') ? " " + prefix : "").formatHex(bytes, 0, length)));
        }
        boolean cut = precision >= 0 && precision < whole.codePointCount(0, whole.length());
        String text = cut ? whole.substring(0, whole.offsetByCodePoints(0, precision)) : whole;
        return switch (verb) {
            case 's', 'v' -> pad(text);
            case 'q' ->
                pad(
                        has('#') && text.chars().noneMatch(c -> c == '`' || c == Ascii.DEL || (c < ' ' && c != '\t'))
                                ? "`" + text + "`"
                                : GoText.quote(text, '"', has('+')));
            default -> null;
        };
    }

    private @Nullable String integer(long value) {
        String character = GoText.wellFormed(
                value >= 0 && value <= Character.MAX_CODE_POINT ? Character.toString((int) value) : "\uFFFD");
        return switch (verb) {
            case 'd', 'v' -> integer(value, 10, "");
            case 'b' -> integer(value, 2, has('#') ? "0b" : "");
            case 'o' -> integer(value, 8, has('#') && value != 0 ? "0" : "");
            case 'O' -> integer(value, 8, "0o");
            case 'x', 'X' -> integer(value, 16, has('#') ? "0x" : "");
            case 'c' -> pad(character);
            case 'q' -> pad(GoText.quote(character, '\'', has('+')));
            case 'U' -> pad("U+" + Ascii.toUpperCase(GoText.hex(value, Math.max(4, precision))));
            default -> null;
        };
    }

    private String integer(long value, int radix, String prefix) {
        String sign = sign(value < 0);
        String digits = value == 0 && precision == 0 ? "" : Long.toUnsignedString(value < 0 ? -value : value, radix);
        int least = precision < 0 && padsWithZeros() ? width - sign.length() : precision;
        return pad(cased(sign + prefix + zeros(least - digits.length()) + digits), ' ');
    }

    private @Nullable String real(double value) {
        char form = verb == 'v' ? 'g' : Ascii.toLowerCase(verb);
        if ("efg".indexOf(form) < 0) {
            return null;
        }
        String sign = sign(GoNumbers.isNegative(value));
        String digits = cased(GoNumbers.unsigned(
                value, form, precision < 0 && form != 'g' ? GoNumbers.DEFAULT_PRECISION : precision));
        return pad(sign + zeros(padsWithZeros() ? width - sign.length() - digits.length() : 0) + digits);
    }

    private String sign(boolean negative) {
        return negative ? "-" : has('+') && verb != 'v' ? "+" : has(' ') ? " " : "";
    }

    private String cased(String text) {
        return "XEG".indexOf(verb) >= 0 ? Ascii.toUpperCase(text) : text;
    }

    private static String zeros(int count) {
        return "0".repeat(Math.max(0, count));
    }

    private String pad(String text) {
        return pad(text, padsWithZeros() ? '0' : ' ');
    }

    private String pad(String text, char filler) {
        if (width == 0) {
            return text;
        }
        String padding = String.valueOf(filler).repeat(Math.max(0, width - text.codePointCount(0, text.length())));
        return has('-') ? text + padding : padding + text;
    }

    private boolean padsWithZeros() {
        return has('0') && !has('-');
    }

    private boolean has(char flag) {
        return flags.indexOf(flag) >= 0;
    }
}

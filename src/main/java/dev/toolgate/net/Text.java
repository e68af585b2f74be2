package dev.toolgate.net;

import java.util.regex.Pattern;

/** Makes text from a sandbox or a file safe to keep and to show. */
public final class Text {
    private static final Pattern CUT = Pattern.compile("…\\[\\d+ more]\\z");

    private Text() {}

    /** At most {@code max} characters, and then a note of how many are left out. */
    public static String cut(String text, int max) {
        if (text.length() <= max) {
            return text;
        }
        int end = Character.isHighSurrogate(text.charAt(max - 1)) ? max - 1 : max;
        return text.substring(0, end) + "…[" + (text.length() - end) + " more]";
    }

    /** Whether the text ends with the note that {@link #cut} adds. */
    public static boolean isCut(String text) {
        return CUT.matcher(text).find();
    }

    /**
     * Escapes control and invisible characters, so that the text is safe as one line of a terminal or log. Letters of
     * any script are kept.
     */
    public static String printable(String text) {
        StringBuilder line = new StringBuilder();
        text.codePoints()
                .forEach(c -> line.append(isInvisible(c) ? String.format("\\u%04x", c) : Character.toString(c)));
        return line.toString();
    }

    public static boolean isInvisible(int c) {
        return switch (Character.getType(c)) {
            case Character.CONTROL,
                    Character.FORMAT,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR,
                    Character.SURROGATE -> true;
            case Character.SPACE_SEPARATOR -> c != ' ';
            // No XML document may hold these two.
            default -> c == 0xfffe || c == 0xffff;
        };
    }
}

package dev.toolgate.mcp;

import com.google.common.base.CharMatcher;
import java.util.regex.Pattern;

/** Copies a text without some parts of it, so that JSON stays JSON. */
final class Redaction {
    private static final CharMatcher IN_NUMBER = CharMatcher.anyOf("0123456789+-.eE");

    private static final Pattern JSON_START = Pattern.compile("[\\s\\[]*+\\{\\s*+\"");

    private final String text;
    private final boolean json;
    private final StringBuilder clean = new StringBuilder();
    private int at;
    private boolean inString;

    Redaction(String text) {
        this.text = text;
        this.json = JSON_START.matcher(text).lookingAt();
    }

    /** The parts come in order. If one is inside a JSON number, the whole number is replaced with a string. */
    void remove(int start, int end) {
        if (start < at) {
            at = Math.max(at, end); // it began in a number that has gone
            return;
        }
        for (int i = at; i < start; i++) {
            char c = text.charAt(i);
            inString ^= c == '"';
            i += c == '\\' ? 1 : 0;
        }
        int from = start;
        int to = end;
        boolean bare = json && !inString;
        while (bare && from > at && IN_NUMBER.matches(text.charAt(from - 1))) {
            from--;
        }
        while (bare && to < text.length() && IN_NUMBER.matches(text.charAt(to))) {
            to++;
        }
        clean.append(text, at, from).append(bare ? '"' + SecretScanner.REDACTED + '"' : SecretScanner.REDACTED);
        at = to;
    }

    String finish() {
        return clean.append(text, at, text.length()).toString();
    }
}

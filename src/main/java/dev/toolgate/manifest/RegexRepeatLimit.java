package dev.toolgate.manifest;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** RE2 refuses nested counts that multiply past 1,000. RE2/J expands them instead, until memory runs out. */
final class RegexRepeatLimit {
    private static final int MAX = 1000;

    /** Quoted text, an escape, a character class, a count, or any other character. */
    private static final Pattern TOKEN = Pattern.compile(
            "\\\\Q.*?(?:\\\\E|\\z)|\\\\[xpP]\\{[^}]*}|\\\\."
                    + "|\\[\\^?]?(?:\\[:\\^?[a-z]+:]|\\\\.|[^]])*+]"
                    + "|\\{(?<min>\\d{1,9})(?:,(?<max>\\d{1,9})?)?}|.",
            Pattern.DOTALL);

    private RegexRepeatLimit() {}

    static void check(String expression) {
        Deque<Long> enclosing = new ArrayDeque<>();
        long group = 1;
        long last = 1;
        for (Matcher token = TOKEN.matcher(expression); token.find(); ) {
            String text = token.group();
            if (token.group("min") != null) {
                last *= Math.max(1, Long.parseLong(requireNonNullElse(token.group("max"), token.group("min"))));
            } else if (text.equals("(")) {
                enclosing.push(group);
                group = 1;
                last = 1;
            } else if (text.equals(")") && !enclosing.isEmpty()) {
                last = group;
                group = enclosing.pop();
            } else {
                last = 1;
            }
            group = Math.max(group, last);
            if (group > MAX) {
                throw new IllegalArgumentException("it repeats something more than " + MAX + " times");
            }
        }
    }
}

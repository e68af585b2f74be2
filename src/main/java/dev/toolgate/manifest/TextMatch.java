package dev.toolgate.manifest;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;

/** A condition on a path, a header or a query value. */
public sealed interface TextMatch {
    boolean matches(String text);

    boolean matchesIgnoringCase(String text);

    record Exact(String value) implements TextMatch {
        @Override
        public boolean matches(String text) {
            return text.equals(value);
        }

        @Override
        public boolean matchesIgnoringCase(String text) {
            return text.equalsIgnoreCase(value);
        }
    }

    record Prefix(String value) implements TextMatch {
        @Override
        public boolean matches(String text) {
            return text.startsWith(value);
        }

        @Override
        public boolean matchesIgnoringCase(String text) {
            return text.regionMatches(true, 0, value, 0, value.length());
        }
    }

    /** An unanchored RE2 expression. */
    record Regex(Pattern pattern, Pattern ignoringCase) implements TextMatch {
        /** Compiles an expression, or throws an {@link IllegalArgumentException} that says what is wrong. */
        public static Regex compile(String expression) {
            RegexRepeatLimit.check(expression);
            try {
                return new Regex(Pattern.compile(expression), Pattern.compile(expression, Pattern.CASE_INSENSITIVE));
            } catch (PatternSyntaxException e) {
                throw new IllegalArgumentException(e.getDescription(), e);
            }
        }

        @Override
        public boolean matches(String text) {
            return pattern.matcher(text).find();
        }

        @Override
        public boolean matchesIgnoringCase(String text) {
            return ignoringCase.matcher(text).find();
        }
    }
}

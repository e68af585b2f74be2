package dev.toolgate.manifest;

import com.google.re2j.Pattern;
import dev.toolgate.expression.Compiled;
import dev.toolgate.expression.Re2;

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
    record Regex(Pattern pattern, Pattern ignoringCase, long weight) implements TextMatch, Compiled {
        /** RE2 refuses nested counts that multiply past this. */
        private static final int MAX_REPEATS = 1000;

        /** Compiles an expression, or throws an {@link IllegalArgumentException} that says what is wrong. */
        public static Regex compile(String expression) {
            Re2 regex = Re2.measure(expression, true);
            if (regex.repeats() > MAX_REPEATS) {
                throw new IllegalArgumentException("it repeats something more than " + MAX_REPEATS + " times");
            }
            return new Regex(regex.compile(0), regex.compile(Pattern.CASE_INSENSITIVE), regex.weight());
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

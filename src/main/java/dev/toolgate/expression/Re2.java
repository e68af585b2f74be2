package dev.toolgate.expression;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.CharMatcher;
import com.google.re2j.PatternSyntaxException;
import java.lang.reflect.Field;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A regular expression, measured before RE2/J sees it. RE2/J has none of RE2's limits, and compiles until memory runs
 * out. Every pattern of a policy or a caller passes through here.
 *
 * @param states about how large it is once compiled
 * @param repeats the largest product of nested counts
 * @param weight about how much work it is to compile, in states
 */
public record Re2(String source, long states, long repeats, long weight) {
    /** Sizes stop growing here, far past any limit, so that their products cannot overflow. */
    private static final long HUGE = 1L << 30;

    /** Folding a range visits each of its characters, up to 65,536. */
    private static final int FOLDED_RANGE = 2048;

    private static final int UNICODE_CLASS = 64;

    /** The parser copies what it has read, or has yet to read, again and again. */
    private static final int COPIES_PER_STATE = 4096;

    private static final Pattern FOLDS = Pattern.compile("\\(\\?[msU]*+i");

    /** No atom of its own; quoted text; an escape; a class; a count; or any other character. */
    private static final Pattern TOKEN = Pattern.compile(
            "(?<empty>\\\\Q\\\\E|\\(\\?[a-zA-Z-]*+\\)|[*+?])"
                    + "|\\\\Q.*?(?:\\\\E|\\z)|\\\\[xpP]\\{[^}]*+}?|\\\\."
                    + "|\\[\\^?]?(?:\\[:\\^?[a-z]++:]|\\\\.|[^]])*+]?"
                    + "|\\{(?<min>\\d{1,9})(?:,(?<max>\\d{1,9})?)?}|.",
            Pattern.DOTALL);

    static {
        closeCaseOrbits();
    }

    private record Size(long states, long repeats) {
        static final Size NONE = new Size(0, 1);

        Size plus(Size next) {
            return new Size(Math.min(HUGE, states + next.states), Math.max(repeats, next.repeats));
        }

        Size times(long count) {
            return new Size(Math.min(HUGE, states * count), Math.min(HUGE, repeats * count));
        }
    }

    /** {@code ignoringCase} says whether it will be compiled that way, whatever its own flags say */
    public static Re2 measure(String source, boolean ignoringCase) {
        boolean folds = ignoringCase || FOLDS.matcher(source).find();
        long parsing = (long) source.length() * source.length() / COPIES_PER_STATE;
        Deque<Size> enclosing = new ArrayDeque<>();
        Size earlier = Size.NONE;
        Size last = Size.NONE;
        for (Matcher token = TOKEN.matcher(source); token.find(); ) {
            String text = token.group();
            if (token.group("min") != null) {
                last = last.times(
                        Math.max(1, Long.parseLong(requireNonNullElse(token.group("max"), token.group("min")))));
            } else if (token.group("empty") != null) {
                last = last.plus(new Size(1, 1));
            } else if (text.equals("(")) {
                enclosing.push(earlier.plus(last));
                earlier = Size.NONE;
                last = new Size(1, 1);
            } else if (text.equals(")") && !enclosing.isEmpty()) {
                last = earlier.plus(last);
                earlier = enclosing.pop();
            } else {
                earlier = earlier.plus(last);
                last = new Size(text.startsWith("\\Q") ? text.length() : 1, 1);
                parsing += text.startsWith("[") && folds ? foldingWeight(text) : 0;
            }
        }
        Size whole = enclosing.stream().reduce(earlier.plus(last), Size::plus);
        long unicodeClasses = source.split("\\\\[pP]", -1).length - 1L;
        return new Re2(
                source, whole.states(), whole.repeats(), whole.states() + parsing + unicodeClasses * UNICODE_CLASS);
    }

    /** Throws an {@link IllegalArgumentException} that says what is wrong. */
    public com.google.re2j.Pattern compile(int flags) {
        if (weight > Compiled.MAX_WEIGHT) {
            throw new IllegalArgumentException("it is too large once compiled");
        }
        try {
            return com.google.re2j.Pattern.compile(source, flags);
        } catch (PatternSyntaxException e) {
            throw new IllegalArgumentException(e.getDescription(), e);
        } catch (StackOverflowError e) {
            throw new IllegalArgumentException("it is nested too deeply", e);
        }
    }

    private static long foldingWeight(String characterClass) {
        boolean narrow = CharMatcher.ascii().matchesAllOf(characterClass) && !characterClass.contains("\\x{");
        return (long) CharMatcher.is('-').countIn(characterClass) * (narrow ? 1 : FOLDED_RANGE);
    }

    /**
     * RE2/J folds a letter by stepping through its cases until it is back, taking the steps from its own table or else
     * from the JDK. The JDK knows newer letters, such as U+1C80, to which no step leads back, so it loops for ever. No
     * option avoids that, and cel-java calls RE2/J itself. So the table is told that those letters have no other case.
     */
    private static void closeCaseOrbits() {
        try {
            Field table = Class.forName("com.google.re2j.UnicodeTables").getDeclaredField("CASE_ORBIT");
            table.setAccessible(true);
            char[] next = (char[]) table.get(null);
            for (char letter = '\u1C80'; letter <= '\u1C88'; letter++) {
                next[letter] = next[letter] == 0 ? letter : next[letter];
            }
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this version of RE2/J has no table of case orbits", e);
        }
    }
}

package dev.toolgate.expression;

import com.google.common.math.LongMath;
import java.util.Collection;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The work that one evaluation may still do. A unit is about one character read or written. */
final class Budget {
    static final int MAX_SOURCE = 100_000;
    static final int MAX_OUTPUT = 1 << 22;

    private static final long LIMIT = 1 << 24;
    private static final int STEP = 16;
    private static final int COMPARISONS_PER_UNIT = 32;

    private long left = LIMIT;
    private long written;

    /** Once the budget is exceeded, every later call fails too, so catching the failure allows no more work. */
    void spend(long units) {
        left = Math.max(-1, left - Math.max(0, units));
        if (left < 0) {
            throw new Failure("the cost limit was exceeded");
        }
    }

    void steps(long count) {
        spend(LongMath.saturatedMultiply(count, STEP));
    }

    void output(int characters) {
        written += characters;
        spend(written > MAX_OUTPUT ? Long.MAX_VALUE : characters);
    }

    /** Pays for the worst case of looking for {@code part} in {@code text}. */
    void search(String text, String part) {
        spend((text.length() - part.length() + 1L) * part.length() / COMPARISONS_PER_UNIT);
    }

    /** Pays for the result of a replacement before it is built. */
    void replace(String text, String old, String replacement) {
        search(text, old);
        long count = 0;
        for (int at = text.indexOf(old);
                at >= 0 && at < text.length();
                at = text.indexOf(old, at + Math.max(1, old.length()))) {
            count++;
        }
        spend(count * replacement.length());
    }

    /** Pays for visiting all of a value, which can be far larger than the memory it takes. */
    void walk(@Nullable Object value) {
        steps(1);
        if (value instanceof String text) {
            spend(text.length());
        } else if (value instanceof Collection<?> items) {
            items.forEach(this::walk);
        } else if (value instanceof Map<?, ?> map) {
            map.keySet().forEach(this::walk);
            map.values().forEach(this::walk);
        }
    }

    /** Pays for {@link #walk}, and returns what it cost. */
    long weigh(@Nullable Object value) {
        long before = left;
        walk(value);
        return before - left;
    }
}

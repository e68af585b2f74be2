package dev.toolgate.admin.console;

import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;

/** A thread-safe count for each category. */
@SuppressWarnings("EnumOrdinal")
final class Tally {
    private static final int OUTCOMES = Category.values().length;

    private final AtomicLongArray counts = new AtomicLongArray(OUTCOMES);

    void add(Category outcome) {
        counts.incrementAndGet(outcome.ordinal());
    }

    /** Zeros are left out. */
    Map<Category, Long> read() {
        Map<Category, Long> read = new EnumMap<>(Category.class);
        for (Category outcome : Category.values()) {
            long count = counts.get(outcome.ordinal());
            if (count > 0) {
                read.put(outcome, count);
            }
        }
        return read;
    }
}

package dev.toolgate.admin.console;

import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;

/** A thread-safe count for each category. */
@SuppressWarnings("EnumOrdinal")
final class Tally {
    private static final int COUNTED_TWICE = Category.values().length;

    private final AtomicLongArray counts = new AtomicLongArray(COUNTED_TWICE + 1);

    void add(Recent.Entry entry) {
        counts.incrementAndGet(entry.outcome().ordinal());
        if (entry.alsoFailed()) {
            counts.incrementAndGet(Category.FAILED.ordinal());
            counts.incrementAndGet(COUNTED_TWICE);
        }
    }

    long calls() {
        return read().values().stream().mapToLong(Long::longValue).sum() - counts.get(COUNTED_TWICE);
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

package dev.toolgate.admin.console;

import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;

/** A count of each outcome, for any thread. */
@SuppressWarnings("EnumOrdinal")
final class Tally {
    private static final int OUTCOMES = Outcome.values().length;

    private final AtomicLongArray counts = new AtomicLongArray(OUTCOMES);

    void add(Outcome outcome) {
        counts.incrementAndGet(outcome.ordinal());
    }

    /** Zeros are left out. */
    Map<Outcome, Long> read() {
        Map<Outcome, Long> read = new EnumMap<>(Outcome.class);
        for (Outcome outcome : Outcome.values()) {
            long count = counts.get(outcome.ordinal());
            if (count > 0) {
                read.put(outcome, count);
            }
        }
        return read;
    }
}

package dev.toolgate.admin.console;

import com.google.common.collect.Maps;
import dev.toolgate.audit.LogEntry;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Result;
import java.util.EnumSet;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The latest decisions, in one ring buffer for each category, so that allowed calls cannot push out denied ones. */
final class Recent {
    static final int PER_OUTCOME = 1000;

    /** {@code labels} are the Pod's at the time, so that the call can be explained after the Pod has gone. */
    record Entry(
            long number,
            Category outcome,
            String workload,
            @Nullable Map<String, String> labels,
            DecisionRecord record) {
        /** A call that would be denied goes on, and so can fail. It then counts in both categories. */
        boolean alsoFailed() {
            return outcome == Category.WOULD_DENY && record.decision().result() == Result.ERROR;
        }
    }

    private static final class Ring {
        final AtomicLong added = new AtomicLong();
        final AtomicReferenceArray<@Nullable Entry> entries = new AtomicReferenceArray<>(PER_OUTCOME);
    }

    private final AtomicLong added = new AtomicLong();
    private final Map<Category, Ring> rings =
            Maps.immutableEnumMap(Maps.toMap(EnumSet.allOf(Category.class), outcome -> new Ring()));

    /** Keeps no more of the record than the log does: its text is cut, and nothing that can hold a credential is left. */
    Entry add(DecisionRecord whole, String workload, @Nullable Map<String, String> labels) {
        Entry entry = new Entry(
                added.incrementAndGet(),
                Category.of(whole.decision()),
                workload,
                labels,
                LogEntry.of(whole).record());
        Ring ring = Objects.requireNonNull(rings.get(entry.outcome()));
        ring.entries.set(Math.floorMod(ring.added.getAndIncrement(), PER_OUTCOME), entry);
        return entry;
    }

    /** The number of decisions ever added, including those since overwritten. */
    long total() {
        return added.get();
    }

    /** In no order. */
    Stream<Entry> entries() {
        return rings.values().stream()
                .flatMap(ring -> IntStream.range(0, PER_OUTCOME).mapToObj(ring.entries::get))
                .filter(Objects::nonNull);
    }
}

package dev.toolgate.admin.console;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** Counts the last hour's decisions in steps of five seconds. Times are in milliseconds since the epoch. */
final class Timeline {
    private static final long STEP = 5000;
    private static final int STEPS = 720;

    record Step(long start, long calls, Map<Category, Long> counts) {}

    private record Slot(long step, Tally tally) {}

    private final AtomicReferenceArray<@Nullable Slot> slots = new AtomicReferenceArray<>(STEPS);

    void add(long now, Recent.Entry entry) {
        long step = now / STEP;
        int index = Math.floorMod(step, STEPS);
        Slot slot = slots.get(index);
        while (slot == null || slot.step() != step) {
            slots.compareAndSet(index, slot, new Slot(step, new Tally()));
            slot = slots.get(index);
        }
        slot.tally().add(entry);
    }

    /** The steps in which something happened, oldest first. */
    List<Step> read(long now) {
        List<Step> steps = new ArrayList<>();
        for (long step = now / STEP - STEPS + 1; step <= now / STEP; step++) {
            Slot slot = slots.get(Math.floorMod(step, STEPS));
            if (slot != null && slot.step() == step) {
                steps.add(
                        new Step(step * STEP, slot.tally().calls(), slot.tally().read()));
            }
        }
        return steps;
    }
}

package dev.toolgate.analysis.diff;

import com.google.common.collect.ImmutableList;
import java.util.ArrayList;
import java.util.List;

/** Bounds the work of one comparison. It counts cases and not time, so the answer is the same on every machine. */
final class Budget {
    static final class Exhausted extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    /** Sorting this many things into classes takes about as long as one question to the engine. */
    private static final int STEPS_PER_CASE = 200;

    private final long limit;
    private long steps;

    Budget(int maxCases) {
        limit = (long) maxCases * STEPS_PER_CASE;
    }

    void spendCase() {
        spendSteps(STEPS_PER_CASE);
    }

    void spendSteps(long more) {
        steps += more;
        if (steps > limit) {
            throw new Exhausted();
        }
    }

    /** Every way to choose up to that many of the items, the smallest first. */
    <T> List<List<T>> choices(List<T> items, int most) {
        List<List<T>> choices = new ArrayList<>(List.of(List.of()));
        List<Integer> next = new ArrayList<>(List.of(0));
        for (int i = 0; i < choices.size() && choices.get(i).size() < most; i++) {
            for (int item = next.get(i); item < items.size(); item++) {
                spendCase();
                choices.add(ImmutableList.<T>builder()
                        .addAll(choices.get(i))
                        .add(items.get(item))
                        .build());
                next.add(item + 1);
            }
        }
        return choices;
    }
}

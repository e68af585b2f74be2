package dev.toolgate.analysis.cases;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import dev.toolgate.analysis.Hints;
import dev.toolgate.analysis.Prediction;
import dev.toolgate.analysis.Recorded;
import dev.toolgate.analysis.SimulatedCall;
import dev.toolgate.analysis.SimulationResult;
import dev.toolgate.analysis.explain.Ruling;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.DecisionRecord;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Asks a policy about recorded calls, and keeps those that it does not decide as they were. */
public final class Replay implements Consumer<DecisionRecord> {
    /** A sandbox can make any number of different calls. Those past this many are counted, but not listed. */
    static final int MAX_LISTED = 10_000;

    private final Snapshot snapshot;
    private final Hints hints;
    private final Map<List<String>, TestReport.Entry> differences = new LinkedHashMap<>();
    private final Map<TestReport.Status, Integer> listed = new EnumMap<>(TestReport.Status.class);
    private long same;
    private long changed;
    private long unknown;
    private long skipped;
    private long unlisted;

    public Replay(Snapshot snapshot, Hints hints) {
        this.snapshot = snapshot;
        this.hints = hints;
    }

    @Override
    public void accept(DecisionRecord record) {
        Prediction then = Recorded.verdict(record);
        if (then == Prediction.UNKNOWN) {
            skipped++;
            return;
        }
        SimulatedCall question = requireNonNull(Recorded.question(record, snapshot, hints));
        SimulationResult now = SimulationResult.of(question, snapshot);
        if (now.prediction() == then) {
            same++;
        } else if (now.prediction() == Prediction.UNKNOWN) {
            unknown++;
            keep(record, question, TestReport.Status.UNKNOWN, "was " + then + "; " + String.join("; ", now.unknowns()));
        } else {
            changed++;
            String why = Ruling.of(requireNonNull(now.forecast().verdict())).sentence();
            keep(record, question, TestReport.Status.CHANGED, "was " + then + ", now " + now.prediction() + ": " + why);
        }
    }

    /** How many records were put to the policy. */
    public long replayed() {
        return same + changed + unknown;
    }

    public TestReport report() {
        List<TestReport.Entry> entries = new ArrayList<>(differences.values());
        entries.sort(Comparator.comparing(TestReport.Entry::status));
        if (same > 0) {
            entries.add(new TestReport.Entry(
                    "calls that are decided as before", "", TestReport.Status.PASSED, null, same, null));
        }
        ImmutableMap.Builder<String, Long> counts = ImmutableMap.<String, Long>builder()
                .put("unchanged", same)
                .put("changed", changed)
                .put("unknown", unknown)
                .put("skipped", skipped);
        if (unlisted > 0) {
            counts.put("unlisted", unlisted);
        }
        return new TestReport("replay", entries, counts.buildOrThrow());
    }

    private void keep(DecisionRecord record, SimulatedCall question, TestReport.Status status, String message) {
        String name = question.caller() + ": " + question + Recorded.subject(record.decision());
        List<String> key = List.of(name, message);
        TestReport.Entry first = differences.get(key);
        if (first != null) {
            differences.put(key, new TestReport.Entry(name, first.source(), status, message, first.calls() + 1, null));
        } else if (listed.getOrDefault(status, 0) < MAX_LISTED) {
            listed.merge(status, 1, Integer::sum);
            differences.put(key, new TestReport.Entry(name, record.id(), status, message, 1, null));
        } else {
            unlisted++;
        }
    }
}

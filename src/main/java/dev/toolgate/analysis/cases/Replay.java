package dev.toolgate.analysis.cases;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import dev.toolgate.analysis.Hints;
import dev.toolgate.analysis.Outcome;
import dev.toolgate.analysis.Question;
import dev.toolgate.analysis.Recorded;
import dev.toolgate.analysis.Verdict;
import dev.toolgate.analysis.explain.Ruling;
import dev.toolgate.policy.DecisionRecord;
import dev.toolgate.policy.Snapshot;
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
    private final Map<List<String>, Report.Entry> differences = new LinkedHashMap<>();
    private final Map<Report.Status, Integer> listed = new EnumMap<>(Report.Status.class);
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
        Verdict then = Recorded.verdict(record);
        if (then == Verdict.UNKNOWN) {
            skipped++;
            return;
        }
        Question question = requireNonNull(Recorded.question(record, snapshot, hints));
        Outcome now = Outcome.of(question, snapshot);
        if (now.verdict() == then) {
            same++;
        } else if (now.verdict() == Verdict.UNKNOWN) {
            unknown++;
            keep(record, question, Report.Status.UNKNOWN, "was " + then + "; " + String.join("; ", now.unknowns()));
        } else {
            changed++;
            String why = Ruling.of(requireNonNull(now.decision())).sentence();
            keep(record, question, Report.Status.CHANGED, "was " + then + ", now " + now.verdict() + ": " + why);
        }
    }

    /** How many records were put to the policy. */
    public long replayed() {
        return same + changed + unknown;
    }

    public Report report() {
        List<Report.Entry> entries = new ArrayList<>(differences.values());
        entries.sort(Comparator.comparing(Report.Entry::status));
        if (same > 0) {
            entries.add(
                    new Report.Entry("calls that are decided as before", "", Report.Status.PASSED, null, same, null));
        }
        ImmutableMap.Builder<String, Long> counts = ImmutableMap.<String, Long>builder()
                .put("unchanged", same)
                .put("changed", changed)
                .put("unknown", unknown)
                .put("skipped", skipped);
        if (unlisted > 0) {
            counts.put("unlisted", unlisted);
        }
        return new Report("replay", entries, counts.buildOrThrow());
    }

    private void keep(DecisionRecord record, Question question, Report.Status status, String message) {
        String name = question.caller() + ": " + question + Recorded.subject(record.decision());
        List<String> key = List.of(name, message);
        Report.Entry first = differences.get(key);
        if (first != null) {
            differences.put(key, new Report.Entry(name, first.source(), status, message, first.calls() + 1, null));
        } else if (listed.getOrDefault(status, 0) < MAX_LISTED) {
            listed.merge(status, 1, Integer::sum);
            differences.put(key, new Report.Entry(name, record.id(), status, message, 1, null));
        } else {
            unlisted++;
        }
    }
}

package dev.toolgate.analysis.cases;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Multiset;
import dev.toolgate.analysis.Hints;
import dev.toolgate.analysis.MissingInput;
import dev.toolgate.analysis.Prediction;
import dev.toolgate.analysis.Recorded;
import dev.toolgate.analysis.SimulatedCall;
import dev.toolgate.analysis.SimulationResult;
import dev.toolgate.analysis.explain.Ruling;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Reason;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Asks a policy about recorded calls, and keeps those that it does not decide as they were. */
public final class Replay implements Consumer<DecisionRecord> {
    /** A sandbox can make any number of different calls. Those past this many are counted, but not listed. */
    static final int MAX_LISTED = 10_000;

    private static final Set<Reason> UNREAD = Set.of(Reason.NO_RULE_MATCHED, Reason.TLS_PASSTHROUGH);
    private static final Set<Reason> READ = Set.of(Reason.RULES_PASSED, Reason.TOOL_ALLOWED, Reason.NOT_INSPECTABLE);

    /** Each has its own limit, so that calls that pass cannot crowd out one that fails the run. */
    private record Sort(TestReport.Status status, boolean differs) {}

    private final Snapshot snapshot;
    private final Hints hints;
    private final PossibleMarks marks;
    private final Map<List<String>, TestReport.Entry> differences = new LinkedHashMap<>();
    private final Multiset<Sort> listed = HashMultiset.create();
    private long same;
    private long changed;
    private long unknown;
    private long skipped;
    private boolean anyByPolicy;
    private long unlisted;

    public Replay(Snapshot snapshot, Hints hints) {
        this.snapshot = snapshot;
        this.hints = hints;
        this.marks = new PossibleMarks(snapshot);
    }

    @Override
    public void accept(DecisionRecord record) {
        Prediction then = Recorded.verdict(record);
        anyByPolicy |= then != Prediction.UNKNOWN || record.decision().rule() != null;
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
            boolean newlyRuled = isNewlyRuled(record, question);
            boolean edited =
                    record.policyVersion() != null && !record.policyVersion().equals(snapshot.policyVersion());
            keep(
                    record,
                    question,
                    TestReport.Status.UNKNOWN,
                    newlyRuled || edited,
                    "was " + then + (newlyRuled ? " by no rule, and now a rule applies; " : "; ")
                            + String.join("; ", now.unknowns()));
        } else if (marks.variants(question).anyMatch(marked -> couldRepeat(record, marked))) {
            unknown++;
            keep(
                    record,
                    question,
                    TestReport.Status.UNKNOWN,
                    false,
                    "was " + then + "; it matters which marks the Pod had, which were not recorded");
        } else {
            changed++;
            String why = Ruling.of(requireNonNull(now.forecast().verdict())).sentence();
            keep(
                    record,
                    question,
                    TestReport.Status.CHANGED,
                    true,
                    "was " + then + ", now " + now.prediction() + ": " + why);
        }
    }

    /** Whether that call could end as the recorded one did, and if it was denied, by the same rule. */
    private boolean couldRepeat(DecisionRecord record, SimulatedCall call) {
        SimulationResult result = SimulationResult.of(call, snapshot);
        Prediction now = result.prediction();
        return now == Prediction.UNKNOWN
                || (now == Recorded.verdict(record)
                        && (now != Prediction.DENIED
                                || Objects.equals(
                                        record.decision().rule(),
                                        requireNonNull(result.forecast().verdict())
                                                .decision()
                                                .rule())));
    }

    /** Whether no profile's rule read the call at the time, and one does now, whatever the log leaves out. */
    private boolean isNewlyRuled(DecisionRecord record, SimulatedCall question) {
        Reason then = record.decision().reason();
        if (!UNREAD.contains(then) || question.gaps().contains(MissingInput.LABELS)) {
            return false;
        }
        // A Passthrough shows that the tunnel carried TLS. Any other may have carried something else.
        Stream<SimulatedCall> protocols = question.request() == null && then != Reason.TLS_PASSTHROUGH
                ? Stream.of(question, question.withoutTls())
                : Stream.of(question);
        return protocols
                .flatMap(call -> Stream.concat(Stream.of(call), marks.variants(call)))
                .map(call -> SimulationResult.of(call, snapshot).forecast().verdict())
                .allMatch(verdict ->
                        verdict == null || READ.contains(verdict.decision().reason()));
    }

    /** Whether the log held any call that a policy decided, even one that cannot be asked again. */
    public boolean sawPolicyAtWork() {
        return anyByPolicy;
    }

    public TestReport report() {
        List<TestReport.Entry> entries = new ArrayList<>(differences.values());
        entries.sort(Comparator.comparing(TestReport.Entry::status).thenComparing(entry -> !entry.differs()));
        if (same > 0) {
            entries.add(new TestReport.Entry(
                    "calls that are decided as before", "", TestReport.Status.PASSED, false, null, same, null));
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

    private void keep(
            DecisionRecord record, SimulatedCall question, TestReport.Status status, boolean differs, String message) {
        String name = question.caller() + ": " + question + Recorded.subject(record.decision());
        List<String> key = List.of(name, message);
        Sort sort = new Sort(status, differs);
        TestReport.Entry first = differences.get(key);
        if (first != null) {
            differences.put(
                    key, new TestReport.Entry(name, first.source(), status, differs, message, first.calls() + 1, null));
        } else if (listed.count(sort) < MAX_LISTED) {
            listed.add(sort);
            differences.put(key, new TestReport.Entry(name, record.id(), status, differs, message, 1, null));
        } else {
            unlisted++;
        }
    }
}

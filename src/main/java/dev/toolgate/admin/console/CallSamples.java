package dev.toolgate.admin.console;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.primitives.Ints;
import dev.toolgate.analysis.Recorded;
import dev.toolgate.analysis.learn.LearnedPolicy;
import dev.toolgate.analysis.learn.Learner;
import dev.toolgate.analysis.learn.PodSelection;
import dev.toolgate.manifest.Pod;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One sample of each different call of a workload, with its count, to learn an allow-list from. The list of recent
 * decisions would not do: it soon loses a tool that is called rarely.
 */
final class CallSamples {
    static final int MAX_PASSED = 256;
    private static final int MAX_BLOCKED = 32;
    private static final int MAX_PODS = 100;
    private static final CharMatcher IN_NAME = CharMatcher.inRange('a', 'z').or(CharMatcher.inRange('0', '9'));

    /** {@code command} learns the same from the decision log. */
    record AllowList(String yaml, List<String> warnings, long since, String command) {}

    /** All that tells two calls apart for the {@link Learner}. */
    private record Shape(
            Authority destination,
            boolean tunnel,
            @Nullable String pathOfBody,
            @Nullable McpCall call,
            Result result,
            Reason reason,
            boolean needsApproval,
            @Nullable String fault) {}

    private record Sample(DecisionRecord record, LongAdder count) {}

    private final long since;

    // Apart, so that denied calls cannot crowd out one that should be granted.
    private final Map<Shape, Sample> passed = new ConcurrentHashMap<>();
    private final Map<Shape, Sample> blocked = new ConcurrentHashMap<>();
    private final Map<String, Pod> pods = new ConcurrentHashMap<>();
    private final LongAdder leftOut = new LongAdder();

    CallSamples(long since) {
        this.since = since;
    }

    /** Threads that add at once may each pass a limit by one. */
    void add(Pod pod, DecisionRecord record) {
        Authority destination = record.destination();
        if (destination == null) {
            return;
        }
        if (!pods.containsKey(pod.name()) && pods.size() < MAX_PODS) {
            pods.put(pod.name(), pod);
        }
        Decision decision = record.decision();
        Shape shape = new Shape(
                destination,
                record.path() == null,
                Recorded.mayHaveBody(record) ? record.path() : null,
                decision.mcp(),
                decision.result(),
                decision.reason(),
                decision.approval() != null,
                Recorded.isOdd(decision) ? String.valueOf(decision.detail()) : null);
        boolean isBlocked = decision.result() == Result.BLOCKED;
        Map<Shape, Sample> samples = isBlocked ? blocked : passed;
        Sample sample = samples.get(shape);
        if (sample == null && samples.size() < (isBlocked ? MAX_BLOCKED : MAX_PASSED)) {
            sample = samples.computeIfAbsent(shape, unused -> new Sample(record, new LongAdder()));
        }
        (sample == null ? leftOut : sample.count()).increment();
    }

    /** Throws {@link IllegalArgumentException} if there is nothing to learn from, or no label to select the Pods by. */
    AllowList learn(String workload, Snapshot snapshot) {
        checkArgument(!pods.isEmpty(), "no known Pod made these calls, and a policy can select only Pods");
        Learner learner = new Learner(new PodSelection(List.of(workload), Map.of(), snapshot));
        pods.values().forEach(learner::addCaller);
        Stream.concat(passed.values().stream(), blocked.values().stream())
                .forEach(sample -> learner.add(
                        sample.record(), Ints.saturatedCast(sample.count().sum())));
        if (leftOut.sum() > 0) {
            learner.warn("the console keeps " + MAX_PASSED + " different calls of a workload, and " + MAX_BLOCKED
                    + " denied ones; it left out " + leftOut.sum() + ", which toolgate learn finds in the log");
        }
        // Named after the workload, so that the next one's objects do not replace these.
        String own = Ascii.toLowerCase(workload.substring(workload.indexOf('/') + 1));
        String name = "learnt-" + IN_NAME.negate().trimAndCollapseFrom(Ascii.truncate(own, 200, ""), '-');
        LearnedPolicy policy = learner.lesson(name);
        return new AllowList(
                policy.yaml(), policy.warnings(), since, "toolgate learn --pod " + workload + " --name " + name);
    }
}

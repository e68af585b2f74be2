package dev.toolgate.analysis.learn;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import dev.toolgate.analysis.Prediction;
import dev.toolgate.analysis.Recorded;
import dev.toolgate.manifest.Pod;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Text;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Result;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Sorts the selected Pods' decisions into calls to grant, and calls to list as not granted. */
public final class Learner implements Consumer<DecisionRecord> {
    private static final int MAX_NAMED = 5;

    private final PodSelection selection;
    private final SortedMap<Authority, Usage> granted = new TreeMap<>(
            Comparator.comparing((Authority destination) -> destination.host().text())
                    .thenComparingInt(Authority::port));
    private final Multiset<String> notGranted = TreeMultiset.create();
    private final SortedSet<String> pods = new TreeSet<>();
    private final SortedSet<String> missed = new TreeSet<>();
    private final List<String> given = new ArrayList<>();

    public Learner(PodSelection selection) {
        this.selection = selection;
    }

    @Override
    public void accept(DecisionRecord record) {
        String pod = record.pod();
        Authority destination = record.destination();
        String namespace = record.namespace();
        if (namespace == null || pod == null || destination == null) {
            return;
        }
        if (record.labels() != null) {
            if (!selection.includes(new Pod(namespace, pod, record.labels(), Set.of(), Pod.COMMAND_LINE))) {
                return;
            }
        } else if (!selection.namespace().equals(namespace)) {
            return;
        } else if (!selection.includes(pod)) {
            if (selection.misses(pod)) {
                missed.add(pod);
            }
            return;
        }
        pods.add(pod);
        add(record, 1);
    }

    /** Notes that this Pod, which may be gone, made some of the calls that are given to {@link #add}. */
    public void addCaller(Pod pod) {
        if (selection.includes(pod)) {
            pods.add(pod.name());
        }
    }

    /** Counts that many calls like this one, whoever made them. */
    public void add(DecisionRecord record, int times) {
        Authority destination = requireNonNull(record.destination());
        Decision decision = record.decision();
        String call = destination + Recorded.subject(decision);
        Prediction then = Recorded.verdict(record);
        boolean approved =
                then == Prediction.APPROVAL && record.decision().result().isForwarded();
        if (then != Prediction.ALLOWED && !approved) {
            if (decision.result() != Result.ANSWERED) {
                notGranted.add(call + ": " + decision.reason().code(), times);
            }
            return;
        }
        String tool = decision.mcp() == null ? null : decision.mcp().tool();
        if (tool != null && Text.isCut(tool)) {
            notGranted.add(call + ": the log cut the name short", times);
            tool = null;
        }
        granted.computeIfAbsent(destination, unused -> new Usage()).add(record, tool, times);
    }

    /** Adds to the warnings that the policy is printed with. */
    public void warn(String warning) {
        given.add(warning);
    }

    public LearnedPolicy lesson(String name) {
        checkArgument(
                selection.isNamed() || !pods.isEmpty(),
                "the log has no call from toolgate run; name the Pods to learn from with --pod");
        checkArgument(
                !pods.isEmpty(),
                "the log has no call from the chosen Pods%s",
                missed.isEmpty() ? "" : "; Pods that are gone must be named, such as " + some(missed));
        return new LearnedPolicy(
                selection.namespace(), name, selection.selector(), some(pods), granted, notGranted, warnings());
    }

    private List<String> warnings() {
        List<String> warnings = new ArrayList<>(given);
        List<String> alsoSelected = selection.alsoSelected();
        if (!alsoSelected.isEmpty()) {
            warnings.add("the selector also finds Pods that were not chosen: " + some(alsoSelected));
        }
        if (!missed.isEmpty()) {
            warnings.add("Pods that are gone were left out; name them with --pod: " + some(missed));
        }
        granted.forEach((destination, usage) -> {
            if (usage.otherBodies() > 0) {
                warnings.add(destination + ": " + LearnedPolicy.count(usage.otherBodies(), "request")
                        + " had a body that was not MCP, or that no tool policy read; tools are limited "
                        + (usage.endpoints().isEmpty() ? "nowhere on this host" : "only at the paths listed"));
            }
            if (usage.tunnels() > 0) {
                warnings.add(destination + ": " + LearnedPolicy.count(usage.tunnels(), "tunnel")
                        + " went uninspected; what was called inside is not known, and "
                        + (usage.endpoints().isEmpty() ? "stays unlimited" : "is not granted"));
            }
            usage.faults()
                    .forEachEntry((fault, calls) -> warnings.add(destination + ": this policy denies "
                            + LearnedPolicy.count(calls, "malformed call") + " (" + fault + ")"));
        });
        return warnings;
    }

    private static String some(Collection<String> names) {
        String first = names.stream().limit(MAX_NAMED).collect(Collectors.joining(", "));
        return names.size() > MAX_NAMED ? first + " and " + (names.size() - MAX_NAMED) + " more" : first;
    }
}

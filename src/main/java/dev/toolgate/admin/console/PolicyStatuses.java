package dev.toolgate.admin.console;

import com.google.common.base.Ascii;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.toolgate.manifest.InvalidObject;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.syntax.Problem;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.source.Faults;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The state of every policy, and of any other object that is broken. Those that need attention come first.
 *
 * @param fileErrors errors that belong to no object
 */
record PolicyStatuses(List<PolicyStatus> policies, int total, List<String> fileErrors) {
    private static final int MAX_POLICIES = 1000;
    private static final int MAX_ERRORS = 20;

    /** The most urgent first. */
    enum State {
        INVALID,
        STALE,
        OBSERVING,
        SELECTS_NOTHING,
        IN_FORCE;

        @Override
        public String toString() {
            return Ascii.toLowerCase(name());
        }
    }

    /** {@code pods} is the number that it selects, or null if it is not a valid policy. */
    record PolicyStatus(
            String kind,
            String name,
            String location,
            List<State> states,
            @Nullable Integer pods,
            List<String> errors) {}

    /** Counts the Pods that each policy selects. */
    static Multiset<ObjectId> countPods(Snapshot snapshot) {
        Multiset<ObjectId> selected = HashMultiset.create();
        snapshot.inventory().all(Pod.class).flatMap(snapshot::selecting).forEach(policy -> selected.add(policy.id()));
        return selected;
    }

    static PolicyStatuses of(Snapshot snapshot, Multiset<ObjectId> selected, Faults faults) {
        List<PolicyStatus> all = snapshot.inventory()
                .all(Manifest.class)
                .filter(object -> object instanceof Policy
                        || object instanceof InvalidObject
                        || faults.stale().containsKey(object.id()))
                .map(object -> status(object, faults.stale().get(object.id()), selected.count(object.id())))
                .sorted(Comparator.comparing((PolicyStatus one) -> one.states().get(0))
                        .thenComparing(PolicyStatus::name)
                        .thenComparing(PolicyStatus::kind))
                .toList();
        return new PolicyStatuses(all.stream().limit(MAX_POLICIES).toList(), all.size(), lines(faults.inFiles()));
    }

    private static PolicyStatus status(Manifest object, @Nullable List<Problem> staleBecause, int pods) {
        List<State> states = new ArrayList<>();
        if (object instanceof InvalidObject) {
            states.add(State.INVALID);
        }
        if (staleBecause != null) {
            states.add(State.STALE);
        }
        if (object instanceof Policy policy && policy.annotations().observing()) {
            states.add(State.OBSERVING);
        }
        if (object instanceof Policy && pods == 0) {
            states.add(State.SELECTS_NOTHING);
        }
        return new PolicyStatus(
                object.id().kind().toString(),
                object.id().qualifiedName(),
                object.location().toString(),
                states.isEmpty() ? List.of(State.IN_FORCE) : states,
                object instanceof Policy ? pods : null,
                lines(staleBecause == null ? object.problems() : staleBecause));
    }

    private static List<String> lines(List<Problem> problems) {
        List<String> lines = new ArrayList<>();
        problems.stream().limit(MAX_ERRORS).forEach(problem -> lines.add(problem.toString()));
        if (problems.size() > MAX_ERRORS) {
            lines.add("and " + (problems.size() - MAX_ERRORS) + " more");
        }
        return lines;
    }
}

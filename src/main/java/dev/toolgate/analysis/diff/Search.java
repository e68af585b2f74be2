package dev.toolgate.analysis.diff;

import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.policy.egress.BlockedAddresses;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One pass over the Pods to which two versions could give different rules. */
final class Search {
    final Budget budget;
    final Findings findings;
    final BlockedAddresses blocked;
    final Model model = new Model();

    /** Null for the traffic that the gateway judges. */
    final @Nullable Packets packets;

    private final Version before;
    private final Version after;

    /** What every finding of this pass rests on, and the lines that make it so. */
    private final List<String> givens;

    private final List<Line> causes;
    private final Set<List<Object>> compared = new HashSet<>();
    private final Map<List<Object>, Terms.Term> marks = new LinkedHashMap<>();

    Search(Version before, Version after, BlockedAddresses blocked, Budget budget) {
        this(before, after, blocked, null, List.of(), List.of(), new Findings(), budget);
    }

    private Search(
            Version before,
            Version after,
            BlockedAddresses blocked,
            @Nullable Packets packets,
            List<String> givens,
            List<Line> causes,
            Findings findings,
            Budget budget) {
        this.before = before;
        this.after = after;
        this.blocked = blocked;
        this.packets = packets;
        this.givens = givens;
        this.causes = causes;
        this.findings = findings;
        this.budget = budget;
    }

    /** Another pass, which adds to the same findings. */
    Search supposing(Version was, Version is, List<String> facts, List<Line> lines) {
        return new Search(was, is, blocked, null, facts, lines, findings, budget);
    }

    /** A pass for each kind of traffic that only a node sees. */
    Stream<Search> onNodes() {
        return Packets.all().stream().map(kind -> {
            budget.spendSteps(10L * after.policies().size());
            return new Search(
                    kind.asEgress(before),
                    kind.asEgress(after),
                    Packets.NONE_BLOCKED,
                    kind,
                    givens,
                    causes,
                    findings,
                    budget);
        });
    }

    /** Both versions of each policy that differs. */
    List<Policy> changed() {
        return Stream.concat(
                        after.policies().stream().filter(policy -> !after.shares(policy, before)),
                        before.policies().stream().filter(policy -> !before.shares(policy, after)))
                .toList();
    }

    /** Compares every Pod that one of those policies selects. */
    void podsOf(List<Policy> selecting) {
        if (selecting.isEmpty()) {
            return;
        }
        List<Policy> changed = changed();
        Callers callers = new Callers(before, after, changed, budget);
        Set<List<Object>> scopes = new HashSet<>();
        for (Policy policy : selecting) {
            if (scopes.add(List.of(
                    policy.governedNamespace(),
                    policy.selector(),
                    policy.id().kind() == Kind.SANDBOX ? policy.id() : ""))) {
                callers.selectedBy(policy, pod -> compare(pod, pod));
            }
        }
        if (packets == null && changed.stream().anyMatch(TrafficPolicy.class::isInstance)) {
            onNodes().forEach(search -> search.podsOf(search.changed()));
        }
    }

    void compare(Pod was, Pod is) {
        if (compared.add(List.of(was, is))) {
            Pod old = new Pod(was.namespace(), was.name(), before.labels(was.labels()), Set.of(), was.location());
            Pod current = new Pod(is.namespace(), is.name(), after.labels(is.labels()), Set.of(), is.location());
            View oldView = new View(before, old, after, current, model);
            View newView = new View(after, current, before, old, model);
            budget.spendSteps(
                    500 + 100 * (oldView.parts().count() + newView.parts().count()));
            new Comparison(this, oldView, newView).run();
        }
    }

    void report(Findings.Cause cause, Supplier<Finding> finding) {
        findings.add(cause, () -> finding.get().restingOn(givens, causes));
    }

    /** Notes a mark that some call leaves under one version only. */
    void markDiffers(Terms.Term mark) {
        marks.putIfAbsent(List.of(mark.value(), mark.line()), mark);
    }

    List<Terms.Term> differingMarks() {
        return List.copyOf(marks.values());
    }
}

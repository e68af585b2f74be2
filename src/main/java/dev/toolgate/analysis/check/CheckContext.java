package dev.toolgate.analysis.check;

import com.google.common.collect.Iterables;
import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.Mark;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.policy.index.Inventory;
import dev.toolgate.policy.input.EngineOptions;
import java.util.Comparator;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;

/** What the checks know: the objects, the gateway's options, and the indexes that several checks share. */
final class CheckContext {
    final Inventory inventory;
    final EngineOptions options;
    final List<Policy> policies;
    final List<Pod> podList;
    final KnownPods pods;

    /** The labels of the marks that some guard leaves. */
    final SortedSet<String> marks = new TreeSet<>();

    /** The targets of each rule, in the order in which the rules run. */
    final List<List<RuleTarget>> rules;

    /** The targets of rules with a tool policy, including those in observe mode. */
    final ScopeIndex<RuleTarget> toolPolicies = new ScopeIndex<>();

    private final ScopeIndex<RuleTarget> denyingRules = new ScopeIndex<>();
    private final ScopeIndex<GuardTarget> guards = new ScopeIndex<>();

    CheckContext(Inventory inventory, EngineOptions options) {
        this.inventory = inventory;
        this.options = options;
        policies = sorted(Policy.class);
        podList = sorted(Pod.class);
        pods = new KnownPods(podList);
        policies(ToolGuard.class).stream()
                .flatMap(guard -> guard.tools().stream())
                .flatMap(entry -> entry.marks().stream())
                .forEach(name -> marks.add(Mark.PREFIX + name));
        rules = RuleTarget.of(policies(SecurityProfile.class));
        for (RuleTarget target : Iterables.concat(rules)) {
            Actions actions = target.actions();
            if (target.isEnforced()
                    && (actions.block() != null
                            || actions.mcpToolPolicy() != null
                            || actions.tls() == Actions.Tls.DENY)) {
                target.addTo(denyingRules);
            }
            if (actions.mcpToolPolicy() != null) {
                target.addTo(toolPolicies);
            }
        }
        policies(ToolGuard.class).stream()
                .filter(guard -> !guard.annotations().observing())
                .flatMap(GuardTarget::of)
                .forEach(guardTarget ->
                        guards.add(Callers.of(guardTarget.guard()), guardTarget.destinations(), guardTarget));
    }

    <T extends Policy> List<T> policies(Class<T> type) {
        return policies.stream().filter(type::isInstance).map(type::cast).toList();
    }

    /**
     * Whether an enforced rule that can deny, and that passes {@code wanted}, matches all those requests for all the
     * target's callers and hosts.
     */
    boolean isCovered(RuleTarget target, Match requests, Predicate<RuleTarget> wanted) {
        return denyingRules
                .findCovering(
                        target.callers(),
                        target.destinations(),
                        other -> wanted.test(other) && Matches.covers(other.match(), requests))
                .isPresent();
    }

    /** Whether an enforced guard covers all those callers and hosts with a match that passes {@code wanted}. */
    boolean isGuarded(Callers callers, DestinationSet destinations, Predicate<Match> wanted) {
        return guards.findCovering(callers, destinations, guardTarget -> wanted.test(guardTarget.match()))
                .isPresent();
    }

    /** The inventory has no order, and a report must be the same each time. */
    private <T extends Manifest> List<T> sorted(Class<T> type) {
        return inventory
                .all(type)
                .sorted(Comparator.comparing((T object) -> object.id().namespace())
                        .thenComparing(object -> object.id().name())
                        .thenComparing(object -> object.id().kind()))
                .toList();
    }
}

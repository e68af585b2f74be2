package dev.toolgate.analysis.check;

import com.google.common.collect.Iterables;
import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.policy.EngineOptions;
import dev.toolgate.policy.Inventory;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;

/** What the checks know: the objects, the gateway's options, and the indexes that several checks share. */
final class CheckContext {
    final Inventory inventory;
    final EngineOptions options;
    final List<Policy> policies;
    final List<Pod> podList;
    final KnownPods pods;

    /** The routes of each rule, in the order in which the rules run. */
    final List<List<RuleTarget>> rules;

    /** Those that only observe too. */
    final ScopeIndex<RuleTarget> toolPolicies = new ScopeIndex<>();

    private final ScopeIndex<RuleTarget> restraints = new ScopeIndex<>();
    private final ScopeIndex<GuardTarget> guards = new ScopeIndex<>();

    CheckContext(Inventory inventory, EngineOptions options) {
        this.inventory = inventory;
        this.options = options;
        policies = sorted(Policy.class);
        podList = sorted(Pod.class);
        pods = new KnownPods(podList);
        rules = RuleTarget.of(policies(SecurityProfile.class));
        for (RuleTarget route : Iterables.concat(rules)) {
            Actions actions = route.actions();
            if (route.isEnforced() && (actions.refuses() || actions.tls() == Actions.Tls.DENY)) {
                route.fileIn(restraints);
            }
            if (actions.mcpToolPolicy() != null) {
                route.fileIn(toolPolicies);
            }
        }
        policies(ToolGuard.class).stream()
                .filter(guard -> !guard.annotations().observing())
                .flatMap(GuardTarget::of)
                .forEach(watch -> guards.add(Callers.of(watch.guard()), watch.place(), watch));
    }

    <T extends Policy> List<T> policies(Class<T> type) {
        return policies.stream().filter(type::isInstance).map(type::cast).toList();
    }

    /** Whether, for all the route's callers and hosts, a rule of the wanted kind matches all of those requests. */
    boolean isCovered(RuleTarget route, Match requests, Predicate<RuleTarget> wanted) {
        return restraints
                .covering(
                        route.callers(),
                        route.place(),
                        other -> wanted.test(other) && Matches.covers(other.match(), requests))
                .isPresent();
    }

    /** Whether an enforced guard with the wanted match is on all of those callers and hosts. */
    boolean isGuarded(Callers callers, DestinationSet place, Predicate<Match> wanted) {
        return guards.covering(callers, place, watch -> wanted.test(watch.match()))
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

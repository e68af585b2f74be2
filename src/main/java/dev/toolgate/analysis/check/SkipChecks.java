package dev.toolgate.analysis.check;

import com.google.common.collect.Lists;
import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Match;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds a {@code bypass} or TLS Passthrough that keeps a later tool policy or block from running. */
final class SkipChecks {
    private final CheckContext known;
    private final Findings findings;

    // The chain is walked from its end, so these hold only what comes later.
    private final ScopeIndex<RuleTarget> later = new ScopeIndex<>();
    private final ScopeIndex<RuleTarget> laterGlobal = new ScopeIndex<>();

    SkipChecks(CheckContext known, Findings findings) {
        this.known = known;
        this.findings = findings;
    }

    void run() {
        for (List<RuleTarget> routes : Lists.reverse(known.rules)) {
            RuleTarget rule = routes.get(0);
            if (!rule.isEnforced()) {
                continue;
            }
            // Filed first, as a bypass also skips the other actions of its own rule.
            if (rule.actions().refuses()) {
                routes.forEach(route -> route.fileIn(later));
                if (isGlobal(rule)) {
                    routes.forEach(route -> route.fileIn(laterGlobal));
                }
            }
            if (rule.actions().bypass() || rule.actions().tls() == Actions.Tls.PASSTHROUGH) {
                List<RuleTarget> reached =
                        routes.stream().filter(this::isReached).toList();
                if (isGlobal(rule) || !report(reached, laterGlobal, Code.GLOBAL_OUTRANKED)) {
                    report(reached, later, Code.RULE_SKIPPED);
                }
            }
        }
    }

    /** An earlier block ends the chain, and an earlier rule that must see the requests has TLS inspected. */
    private boolean isReached(RuleTarget route) {
        boolean bypass = route.actions().bypass();
        return !known.isCovered(
                route, requests(route), other -> other.position() < route.position() && (!bypass || other.blocks()));
    }

    private boolean report(List<RuleTarget> routes, ScopeIndex<RuleTarget> index, Code code) {
        for (RuleTarget route : routes) {
            Match requests = requests(route);
            Optional<RuleTarget> skipped = index.meeting(
                    route.callers(),
                    route.place(),
                    other -> Matches.meet(requests, other.match()) && !isInspectedAnyway(route, other));
            if (skipped.isPresent()) {
                report(route, skipped.get(), code);
                return true;
            }
        }
        return false;
    }

    /** A guard has its hosts' TLS inspected, and then the later rules run. It does not undo a bypass. */
    private boolean isInspectedAnyway(RuleTarget route, RuleTarget skipped) {
        Predicate<Match> inspects =
                guard -> Matches.covers(Matches.on(guard.schemes(), guard.ports()), requests(route));
        return !route.actions().bypass()
                && Stream.of(route, skipped)
                        .anyMatch(one ->
                                known.isGuarded(one.callers(), route.place().and(skipped.place()), inspects));
    }

    private void report(RuleTarget route, RuleTarget skipped, Code code) {
        String action = route.actions().bypass() ? "bypass" : "TLS Passthrough";
        String restraint = skipped.actions().block() != null ? "block" : "tool policy";
        String target = "rule " + skipped.rule().name() + " of "
                + skipped.profile().id() + " (" + skipped.rule().location() + ")";
        String fix;
        if (code == Code.GLOBAL_OUTRANKED) {
            fix = "Give this profile a priority above " + skipped.profile().priority()
                    + ", or narrow its match. Only a GlobalToolGuard cannot be outranked.";
        } else if (skipped.position() == route.position()) {
            fix = "A bypass runs before its rule's other actions: remove it, or move it to a later rule.";
        } else {
            fix =
                    "Narrow this rule's match, or run the other rule first: rules go by ascending priority, then in order.";
        }
        route.report(
                findings,
                code,
                "has a " + action + " that skips the " + restraint + " in " + target,
                "For a Pod that both select, what this rule matches on "
                        + route.place().and(skipped.place()) + " is forwarded without that " + restraint + ".",
                fix);
    }

    private static Match requests(RuleTarget route) {
        return route.actions().bypass()
                ? route.match()
                : Matches.on(List.of("https"), route.match().ports());
    }

    private static boolean isGlobal(RuleTarget route) {
        return route.profile().id().kind().isGlobal();
    }
}

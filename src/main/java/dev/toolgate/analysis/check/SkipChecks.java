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
    private final CheckContext context;
    private final Findings findings;

    // Rules are visited last to first, so these hold only the rules that run later.
    private final ScopeIndex<RuleTarget> later = new ScopeIndex<>();
    private final ScopeIndex<RuleTarget> laterGlobal = new ScopeIndex<>();

    SkipChecks(CheckContext context, Findings findings) {
        this.context = context;
        this.findings = findings;
    }

    void run() {
        for (List<RuleTarget> targets : Lists.reverse(context.rules)) {
            RuleTarget rule = targets.get(0);
            if (!rule.isEnforced()) {
                continue;
            }
            // Index the rule before checking it, as a bypass also skips the other actions of its own rule.
            if (rule.actions().refuses()) {
                targets.forEach(target -> target.addTo(later));
                if (isGlobal(rule)) {
                    targets.forEach(target -> target.addTo(laterGlobal));
                }
            }
            if (rule.actions().bypass() || rule.actions().tls() == Actions.Tls.PASSTHROUGH) {
                List<RuleTarget> reached =
                        targets.stream().filter(this::isReached).toList();
                if (isGlobal(rule) || !report(reached, laterGlobal, Code.GLOBAL_OUTRANKED)) {
                    report(reached, later, Code.RULE_SKIPPED);
                }
            }
        }
    }

    /**
     * Whether the action takes effect. An earlier block prevents a bypass. Any earlier rule that can deny prevents a
     * Passthrough.
     */
    private boolean isReached(RuleTarget target) {
        boolean bypass = target.actions().bypass();
        return !context.isCovered(
                target, requests(target), other -> other.position() < target.position() && (!bypass || other.blocks()));
    }

    private boolean report(List<RuleTarget> targets, ScopeIndex<RuleTarget> index, Code code) {
        for (RuleTarget target : targets) {
            Match requests = requests(target);
            Optional<RuleTarget> skipped = index.findOverlapping(
                    target.callers(),
                    target.destinations(),
                    other -> Matches.overlap(requests, other.match()) && !isInspectedAnyway(target, other));
            if (skipped.isPresent()) {
                report(target, skipped.get(), code);
                return true;
            }
        }
        return false;
    }

    /**
     * A guard forces TLS inspection of its hosts, so the later rules run despite a Passthrough. It does not undo a
     * bypass.
     */
    private boolean isInspectedAnyway(RuleTarget target, RuleTarget skipped) {
        Predicate<Match> inspects =
                guard -> Matches.covers(Matches.on(guard.schemes(), guard.ports()), requests(target));
        return !target.actions().bypass()
                && Stream.of(target, skipped)
                        .anyMatch(one -> context.isGuarded(
                                one.callers(), target.destinations().intersection(skipped.destinations()), inspects));
    }

    private void report(RuleTarget target, RuleTarget skipped, Code code) {
        String action = target.actions().bypass() ? "bypass" : "TLS Passthrough";
        String restraint = skipped.actions().restraint();
        String skippedRule = "rule " + skipped.rule().name() + " of "
                + skipped.profile().id() + " (" + skipped.rule().location() + ")";
        String fix;
        if (code == Code.GLOBAL_OUTRANKED) {
            fix = "Give this profile a priority above " + skipped.profile().priority()
                    + ", or narrow its match. Only a GlobalToolGuard cannot be outranked.";
        } else if (skipped.position() == target.position()) {
            fix = "A bypass runs before its rule's other actions: remove it, or move it to a later rule.";
        } else {
            fix =
                    "Narrow this rule's match, or run the other rule first: rules go by ascending priority, then in order.";
        }
        target.report(
                findings,
                code,
                "has a " + action + " that skips the " + restraint + " in " + skippedRule,
                "For a Pod that both select, what this rule matches on "
                        + target.destinations().intersection(skipped.destinations()) + " is forwarded without that "
                        + restraint + ".",
                fix);
    }

    private static Match requests(RuleTarget target) {
        return target.actions().bypass()
                ? target.match()
                : Matches.on(List.of("https"), target.match().ports());
    }

    private static boolean isGlobal(RuleTarget target) {
        return target.profile().id().kind().isGlobal();
    }
}

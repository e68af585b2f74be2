package dev.toolgate.policy;

import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.RuleRef;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The chain, run as if every tool policy let the request continue.
 *
 * @param steps the matching rules that it reached
 */
record ChainMatch(List<MatchedRule> steps, Decision ending) {
    /** {@code entries} are the clauses that name the request's host, in the order of the chain. */
    static ChainMatch of(List<RuleIndex.Entry> entries, Request request, RequestTarget target) {
        List<MatchedRule> steps = new ArrayList<>(2);
        List<HeaderChange> changes = new ArrayList<>(0);
        RuleRef explaining = null;
        int next = 0;
        while (next < entries.size()) {
            RuleIndex.Entry first = entries.get(next);
            CompiledRule rule = first.rule();
            RequestMatcher best = first.matcher();
            MatchStrength fit = MatchStrength.NONE;
            MatchStrength fitToRefuse = MatchStrength.NONE;
            for (; next < entries.size() && entries.get(next).position() == first.position(); next++) {
                RuleIndex.Entry entry = entries.get(next);
                MatchStrength entryFit = entry.matcher().fit(request, target);
                best = fitToRefuse.atLeast(entryFit) ? best : entry.matcher();
                fitToRefuse = fitToRefuse.or(entryFit);
                fit = entry.byAlias() ? fit : fit.or(entryFit);
            }
            boolean blocks = rule.block() != null && fitToRefuse.atLeast(MatchStrength.CANONICAL);
            boolean judges = rule.tools() != null && fitToRefuse.atLeast(MatchStrength.LOOSE);
            if (rule.tls() != null || !(blocks || judges || fit.atLeast(MatchStrength.CANONICAL))) {
                continue;
            }
            steps.add(new MatchedRule(rule, best, fit));
            if (rule.bypass() && fit.atLeast(MatchStrength.AS_SENT)) {
                return new ChainMatch(steps, Decisions.forwarded(Reason.BYPASS, rule.ref(), changes));
            }
            if (blocks) {
                return new ChainMatch(
                        steps,
                        new Decision(Result.BLOCKED, Reason.BLOCK, null, rule.ref(), null, rule.block(), List.of()));
            }
            if (fit.atLeast(MatchStrength.CANONICAL)) {
                // The last rule to change a header explains the outcome, else the first to match.
                if (explaining == null || !rule.changes().isEmpty() || rule.credential() != null) {
                    explaining = rule.ref();
                }
                changes.addAll(rule.changes());
            }
        }
        return new ChainMatch(
                steps,
                Decisions.forwarded(
                        steps.isEmpty() ? Reason.NO_RULE_MATCHED : Reason.RULES_PASSED, explaining, changes));
    }

    /** The steps whose tool policy runs. A rule's bypass or block comes before its own tool policy. */
    List<MatchedRule> judging() {

        List<MatchedRule> judging = new ArrayList<>(1);
        for (MatchedRule step : steps.subList(0, steps.size() - (ended() ? 1 : 0))) {
            if (step.rule().tools() != null) {
                judging.add(step);
            }
        }
        return judging;
    }

    /** Null unless a rule has work left once the decision is made. */
    @Nullable
    MatchedRules trail(CallerContext context, Request request) {
        for (MatchedRule step : steps) {
            if (step.credential() != null || !step.rule().audits().isEmpty()) {
                return new MatchedRules(context, request, steps, ended());
            }
        }
        return null;
    }

    private boolean ended() {
        return ending.reason() == Reason.BYPASS || ending.reason() == Reason.BLOCK;
    }
}

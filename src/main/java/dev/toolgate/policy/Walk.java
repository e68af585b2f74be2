package dev.toolgate.policy;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The chain, run as if every tool policy let the request continue.
 *
 * @param steps the matching rules that it reached
 */
record Walk(List<Step> steps, Decision ending) {
    /** {@code entries} are the clauses that name the request's host, in the order of the chain. */
    static Walk of(List<RuleIndex.Entry> entries, Request request, Target target) {
        List<Step> steps = new ArrayList<>(2);
        List<HeaderChange> changes = new ArrayList<>(0);
        RuleRef explaining = null;
        int next = 0;
        while (next < entries.size()) {
            RuleIndex.Entry first = entries.get(next);
            CompiledRule rule = first.rule();
            Clause best = first.clause();
            Fit fit = Fit.NONE;
            Fit fitToRefuse = Fit.NONE;
            for (; next < entries.size() && entries.get(next).position() == first.position(); next++) {
                RuleIndex.Entry entry = entries.get(next);
                Fit entryFit = entry.clause().fit(request, target);
                best = fitToRefuse.atLeast(entryFit) ? best : entry.clause();
                fitToRefuse = fitToRefuse.or(entryFit);
                fit = entry.byAlias() ? fit : fit.or(entryFit);
            }
            boolean blocks = rule.block() != null && fitToRefuse.atLeast(Fit.CANONICAL);
            boolean judges = rule.tools() != null && fitToRefuse.atLeast(Fit.LOOSE);
            if (rule.tls() != null || !(blocks || judges || fit.atLeast(Fit.CANONICAL))) {
                continue;
            }
            steps.add(new Step(rule, best, fit));
            if (rule.bypass() && fit.atLeast(Fit.AS_SENT)) {
                return new Walk(steps, Decisions.forwarded(Reason.BYPASS, rule.ref(), changes));
            }
            if (blocks) {
                return new Walk(
                        steps,
                        new Decision(Result.BLOCKED, Reason.BLOCK, null, rule.ref(), null, rule.block(), List.of()));
            }
            if (fit.atLeast(Fit.CANONICAL)) {
                // The last rule to change a header explains the outcome, else the first to match.
                if (explaining == null || !rule.changes().isEmpty() || rule.credential() != null) {
                    explaining = rule.ref();
                }
                changes.addAll(rule.changes());
            }
        }
        return new Walk(
                steps,
                Decisions.forwarded(
                        steps.isEmpty() ? Reason.NO_RULE_MATCHED : Reason.RULES_PASSED, explaining, changes));
    }

    /** The steps whose tool policy runs. A rule's bypass or block comes before its own tool policy. */
    List<Step> judging() {

        List<Step> judging = new ArrayList<>(1);
        for (Step step : steps.subList(0, steps.size() - (ended() ? 1 : 0))) {
            if (step.rule().tools() != null) {
                judging.add(step);
            }
        }
        return judging;
    }

    /** Null unless a rule has work left once the decision is made. */
    @Nullable
    Trail trail(Context context, Request request) {
        for (Step step : steps) {
            if (step.credential() != null || !step.rule().audits().isEmpty()) {
                return new Trail(context, request, steps, ended());
            }
        }
        return null;
    }

    private boolean ended() {
        return ending.reason() == Reason.BYPASS || ending.reason() == Reason.BLOCK;
    }
}

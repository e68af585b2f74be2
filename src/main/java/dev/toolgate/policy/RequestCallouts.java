package dev.toolgate.policy;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import dev.toolgate.expression.Facts;
import dev.toolgate.net.Body;
import dev.toolgate.policy.callout.ChangedHeaders;
import dev.toolgate.policy.decision.Amendment;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.PendingCallout;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Destination;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.profile.ChainMatch;
import dev.toolgate.policy.profile.CompiledRule;
import dev.toolgate.policy.profile.MatchedRule;
import dev.toolgate.policy.state.Effect;
import dev.toolgate.policy.state.StateKey;
import dev.toolgate.policy.state.StateView;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Shows a request to the providers of its chain once everything else allows it, and judges what they make of it. */
record RequestCallouts(CallerPolicy policy, Destination destination, BodyCheck arrived, Known known) {
    Step judge() {
        if (arrived.lacks() != null) {
            return new Step.Lacks(arrived.lacks());
        }
        Step.Judged alone = arrived.judge(StateView.EMPTY);
        if (alone.verdict() instanceof Verdict.Deny) {
            return alone;
        }
        HeadMatch head = arrived.head();
        List<PendingCallout> callouts = callouts(alone.chain());
        long maxHeld = head.options().bodyLimits().maxBytes();
        CalloutRun run = CalloutRun.ofRequest(callouts, head.request(), maxHeld, known);
        if (run instanceof CalloutRun.Lacks lacks) {
            // Nor is a call shown that a rate limit or a pin denies.
            Step counted = arrived.judge(known);
            return allows(counted) ? new Step.Lacks(lacks.need()) : counted;
        }
        if (run instanceof CalloutRun.Ended ended) {
            Verdict.Deny denial = destination.host().isStdio()
                    ? StdioRules.inJsonRpc(ended.denial(), alone.parsed())
                    : ended.denial();
            MatchedRule by = alone.chain().acting().stream()
                    .filter(matched ->
                            matched.rule().ref().equals(denial.decision().rule()))
                    .findFirst()
                    .orElseThrow();
            Decision decision =
                    denial.decision().withCall(alone.verdict().decision().mcp());
            return new Step.Judged(
                    alone.chain().endedBy(by, denial.withDecision(decision)), alone.parsed(), alone.chain());
        }
        CalloutRun.Passed passed = (CalloutRun.Passed) run;
        if (passed.body() != null) {
            // The body that is replaced must have ended, or its rest would follow the new one.
            Body own = known.answer(Need.BODY);
            if (own == null) {
                return new Step.Lacks(Need.BODY);
            }
            if (own.size() > maxHeld) {
                return new Step.Judged(
                        Verdict.Deny.blocked(
                                        Reason.BODY_TOO_LARGE, 413, "the body to be replaced is over --max-body-size")
                                .withRulesOf(alone.verdict()),
                        alone.parsed(),
                        alone.chain());
            }
        }
        boolean changed = !passed.allChanges().isEmpty();
        Step step = changed ? judgeAgain(passed) : arrived.judge(known);
        if (!(step instanceof Step.Judged judged && judged.verdict() instanceof Verdict.Allow allow)) {
            return step;
        }
        ChainMatch chain = alone.chain().withChanges(passed.changes());
        List<PendingCallout> onReply = callouts.stream()
                .filter(callout -> callout.action().response() != null)
                .toList();
        Verdict.Allow verdict = passed.notedOn(allow).withChanges(chain.changes());
        return new Step.Judged(
                changed || !onReply.isEmpty()
                        ? verdict.withAmendment(new Amendment(passed.body(), 0, onReply))
                        : verdict,
                judged.parsed(),
                chain);
    }

    /** The changed request must pass the rules that the original matched, and those that it matches itself. */
    private Step judgeAgain(CalloutRun.Passed passed) {
        HeadMatch head = arrived.head();
        Request was = head.request();
        Request request = new Request(
                was.method(),
                was.scheme(),
                was.authority(),
                was.target(),
                new ChangedHeaders(was.headers(), passed.allChanges()),
                was.asksToUpgrade());
        BodyCheck asMatched = BodyCheck.of(
                new HeadMatch(request, head.enforced(), head.observed(), head.options()), passed.body(), known);
        BodyCheck afresh = BodyCheck.of(policy.match(request, destination), passed.body(), known);
        if (afresh.lacks() != null) {
            return new Step.Lacks(afresh.lacks());
        }
        // One read serves both, as a wait for the store outdates any earlier one.
        Set<StateKey> keys =
                Sets.union(asMatched.stateKeys(), afresh.stateKeys()).immutableCopy();
        Step first = asMatched.judge(known, keys);
        Step last = allows(first) ? afresh.judge(known, keys) : first;
        if (!(last instanceof Step.Judged judged)) {
            return last;
        }
        if (judged.verdict() instanceof Verdict.Deny denial) {
            Decision why = denial.decision();
            return new Step.Judged(
                    denial.withDecision(why.withDetail("after a callout's changes: " + why.explanation())),
                    judged.parsed(),
                    judged.chain());
        }
        Step.Judged allowed = (Step.Judged) first;
        Verdict.Allow allow = (Verdict.Allow) allowed.verdict();
        List<Effect> effects = ImmutableSet.copyOf(
                        Iterables.concat(allow.effects(), ((Verdict.Allow) judged.verdict()).effects()))
                .asList();
        if (asMatched.head().needsBody()) {
            return new Step.Judged(allow.withEffects(effects), allowed.parsed(), allowed.chain());
        }
        // Only the rules that the changes brought in have read the call.
        Decision decision =
                allow.decision().withCall(judged.verdict().decision().mcp());
        return new Step.Judged(allow.withEffects(effects).withDecision(decision), judged.parsed(), allowed.chain());
    }

    private static boolean allows(Step step) {
        return step instanceof Step.Judged judged && judged.verdict() instanceof Verdict.Allow;
    }

    private List<PendingCallout> callouts(ChainMatch chain) {
        Facts.Pod source = requireNonNull(policy.context()).podFacts();
        List<PendingCallout> callouts = new ArrayList<>(1);
        for (MatchedRule matched : chain.acting()) {
            CompiledRule rule = matched.rule();
            if (rule.callout() != null) {
                int ordinal = Iterables.indexOf(
                        rule.profile().rules(),
                        written -> written.name().equals(rule.ref().rule()));
                callouts.add(new PendingCallout(rule.ref(), ordinal, rule.callout(), source));
            }
        }
        return callouts;
    }
}

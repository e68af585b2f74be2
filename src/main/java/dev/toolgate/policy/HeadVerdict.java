package dev.toolgate.policy;

import static java.util.Objects.requireNonNull;

import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A request's way through one {@link PolicySet}, settled but for its body.
 *
 * @param judging the steps whose tool policy reads the body
 * @param ending the outcome if each of them lets the request continue
 */
record HeadVerdict(
        List<MatchedRule> judging,
        Decision ending,
        @Nullable GuardEvaluator guarding) {
    static HeadVerdict settled(Decision decision) {
        return new HeadVerdict(List.of(), decision, null);
    }

    boolean needsBody() {
        return !judging.isEmpty() || guarding != null;
    }

    Decision decide(ParsedBody parsed, Body body, Headers headers, EngineOptions options, @Nullable Ledger ledger) {
        Decision decided = judging.isEmpty() ? ending : judge(parsed, headers, options);
        return guarding == null ? decided : guarding.apply(decided, parsed, body, ledger);
    }

    /** Whether a well-formed call of that tool would be denied, whatever its arguments. */
    boolean deniesByName(String tool) {
        return !ending.forwards()
                || judging.stream()
                        .anyMatch(step -> !requireNonNull(step.rule().tools()).allows(tool));
    }

    private Decision judge(ParsedBody parsed, Headers headers, EngineOptions options) {
        MatchedRules trail = ending.trail();
        Decision passed = null;
        for (MatchedRule step : judging) {
            ToolPolicy tools = requireNonNull(step.rule().tools());
            ToolPolicy.Verdict verdict = guarding == null
                    ? tools.judge(parsed, headers, options)
                    : tools.judgeUnderGuard(parsed, headers, options);
            if (verdict.refuses()) {
                return decision(Result.BLOCKED, step, verdict, List.of())
                        .along(trail == null ? null : trail.endedBy(step));
            }
            if (passed == null || (passed.reason() != Reason.TOOL_ALLOWED && verdict.reason() == Reason.TOOL_ALLOWED)) {
                passed = decision(ending.result(), step, verdict, ending.changes());
            }
        }
        requireNonNull(passed);
        // A later block or bypass had the last word; otherwise the tool policy explains the outcome best.
        return ending.reason() == Reason.RULES_PASSED ? passed.along(trail) : ending.about(passed.mcp());
    }

    private static Decision decision(
            Result result, MatchedRule step, ToolPolicy.Verdict verdict, List<HeaderChange> changes) {
        return new Decision(
                result,
                verdict.reason(),
                verdict.detail(),
                step.rule().ref(),
                verdict.call(),
                verdict.answer(),
                changes);
    }
}

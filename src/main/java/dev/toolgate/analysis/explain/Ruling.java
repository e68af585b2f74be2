package dev.toolgate.analysis.explain;

import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.LocalReply;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.RuleRef;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A decision, under the names that the log gives its parts.
 *
 * @param status of the gateway's own answer
 * @param changes to headers, without their values
 */
public record Ruling(
        String result,
        String reason,
        @Nullable String detail,
        @Nullable String profile,
        @Nullable String rule,
        @Nullable String mcpMethod,
        @Nullable String tool,
        @Nullable Integer status,
        List<String> changes,
        @Nullable Observed wouldDeny) {
    /** The denial that a policy in observe mode would have given. */
    public record Observed(
            String reason,
            @Nullable String profile,
            @Nullable String rule) {}

    public static Ruling of(Decision decision) {
        RuleRef rule = decision.rule();
        McpCall call = decision.mcp();
        LocalReply answer = decision.answer();
        return new Ruling(
                decision.result().code(),
                decision.reason().code(),
                decision.detail(),
                rule == null ? null : rule.profile(),
                rule == null ? null : rule.rule(),
                call == null ? null : call.method(),
                call == null ? null : call.tool(),
                answer == null ? null : answer.status(),
                decision.changes().stream().map(HeaderChange::toString).toList(),
                observed(decision.wouldDeny()));
    }

    /** The reason, who gave it, and the detail. */
    public String sentence() {
        return reason + by(profile, rule) + (detail == null ? "" : ": " + detail);
    }

    private static @Nullable Observed observed(Decision.@Nullable WouldDeny denial) {
        if (denial == null) {
            return null;
        }
        RuleRef rule = denial.rule();
        return new Observed(
                denial.reason().code(), rule == null ? null : rule.profile(), rule == null ? null : rule.rule());
    }

    static String by(@Nullable String policy, @Nullable String rule) {
        return policy == null ? "" : " (" + policy + (rule == null ? "" : ", rule " + rule) + ")";
    }
}

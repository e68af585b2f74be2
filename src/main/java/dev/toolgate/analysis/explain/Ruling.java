package dev.toolgate.analysis.explain;

import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.decision.Verdict;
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

    public static Ruling of(Verdict verdict) {
        return verdict instanceof Verdict.Allow allow
                ? of(allow.decision(), null, allow.changes())
                : of(verdict.decision(), ((Verdict.Deny) verdict).denial().status(), List.of());
    }

    public static Ruling of(DecisionRecord record) {
        return of(record.decision(), record.decision().result().isForwarded() ? null : record.status(), List.of());
    }

    private static Ruling of(Decision decision, @Nullable Integer status, List<HeaderChange> changes) {
        RuleRef rule = decision.rule();
        McpCall call = decision.mcp();

        return new Ruling(
                decision.result().code(),
                decision.reason().code(),
                decision.detail(),
                rule == null ? null : rule.profile(),
                rule == null ? null : rule.rule(),
                call == null ? null : call.method(),
                call == null ? null : call.tool(),
                status,
                changes.stream().map(HeaderChange::toString).toList(),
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

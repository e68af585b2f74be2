package dev.toolgate.policy.decision;

import static java.util.Objects.requireNonNullElse;

import dev.toolgate.policy.MatchedRules;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The outcome for one request or tunnel, with its reason. The log and the metrics are views of this value.
 *
 * @param detail one sentence for a person; it never holds arguments, credentials or query values
 * @param answer what the caller gets instead of the origin's reply; null when the request is forwarded
 * @param changes applied in order to a forwarded request
 * @param trail set if a rule that was reached audits or puts in a credential
 */
public record Decision(
        Result result,
        Reason reason,
        @Nullable String detail,
        @Nullable RuleRef rule,
        @Nullable McpCall mcp,
        @Nullable LocalReply answer,
        List<HeaderChange> changes,
        @Nullable MatchedRules trail,
        @Nullable WouldDeny wouldDeny) {
    /** A denial by a policy in observe mode. */
    public record WouldDeny(Reason reason, @Nullable RuleRef rule) {}

    public Decision(
            Result result,
            Reason reason,
            @Nullable String detail,
            @Nullable RuleRef rule,
            @Nullable McpCall mcp,
            @Nullable LocalReply answer,
            List<HeaderChange> changes) {
        this(result, reason, detail, rule, mcp, answer, changes, null, null);
    }

    /** A refusal of the gateway's own, which tells the caller why. */
    public static Decision refusal(Reason reason, int status, String detail) {
        return new Decision(Result.BLOCKED, reason, detail, null, null, explaining(status, detail), List.of());
    }

    /** A failure to carry something that no rule refused. */
    public static Decision failure(Reason reason, int status, String detail) {
        return new Decision(Result.ERROR, reason, detail, null, null, explaining(status, detail), List.of());
    }

    /** This refusal or failure, still naming the rule and the call that {@code earlier} let through. */
    public Decision after(Decision earlier) {
        return new Decision(
                result, reason, detail, earlier.rule, earlier.mcp, answer, List.of(), earlier.trail, earlier.wouldDeny);
    }

    /** This refusal, with another answer to its request. */
    public Decision answered(LocalReply with) {
        return new Decision(result, reason, detail, rule, mcp, with, changes, trail, wouldDeny);
    }

    public Decision along(@Nullable MatchedRules reached) {
        return reached == null
                ? this
                : new Decision(result, reason, detail, rule, mcp, answer, changes, reached, wouldDeny);
    }

    public Decision about(@Nullable McpCall call) {
        return new Decision(result, reason, detail, rule, call, answer, changes, trail, wouldDeny);
    }

    /** A guard's refusal in place of this decision. */
    public Decision refused(
            Reason why, @Nullable String what, @Nullable RuleRef by, @Nullable McpCall call, LocalReply with) {
        return new Decision(
                Result.BLOCKED, why, what, by, call, with, List.of(), trail == null ? null : trail.refused(), null);
    }

    /** This decision, noting what the policies in observe mode made of the same request. */
    public Decision observed(Decision shadow) {
        WouldDeny denial = shadow.forwards() ? null : new WouldDeny(shadow.reason, shadow.rule);
        String note =
                denial == null ? detail : "would deny: " + requireNonNullElse(shadow.detail, shadow.reason.code());
        return new Decision(result, reason, note, rule, mcp == null ? shadow.mcp : mcp, answer, changes, trail, denial);
    }

    public boolean forwards() {
        return answer == null;
    }

    private static LocalReply explaining(int status, String detail) {
        return LocalReply.text(status, "toolgate: " + detail + "\n");
    }
}

package dev.toolgate.policy.decision;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;

/**
 * What became of one request or tunnel, and why. The log, the metrics and {@code explain} are views of this value.
 *
 * @param detail one sentence for a person; it never holds arguments, credentials or query values
 */
public record Decision(
        Result result,
        Reason reason,
        @Nullable String detail,
        @Nullable RuleRef rule,
        @Nullable McpCall mcp,
        @Nullable WouldDeny wouldDeny,
        @Nullable Approval approval) {

    /** The approval that the call waited for, and who decided it, if anyone did. */
    public record Approval(String id, @Nullable String by) {}

    public Decision(
            Result result,
            Reason reason,
            @Nullable String detail,
            @Nullable RuleRef rule,
            @Nullable McpCall mcp,
            @Nullable WouldDeny wouldDeny) {
        this(result, reason, detail, rule, mcp, wouldDeny, null);
    }

    /** A denial by a policy in observe mode. */
    public record WouldDeny(Reason reason, @Nullable RuleRef rule) {}

    public static Decision of(Result result, Reason reason, @Nullable String detail) {
        return new Decision(result, reason, detail, null, null, null);
    }

    public Decision withResult(Result other) {
        return new Decision(other, reason, detail, rule, mcp, wouldDeny, approval);
    }

    public Decision withDetail(@Nullable String other) {
        return new Decision(result, reason, other, rule, mcp, wouldDeny, approval);
    }

    public Decision withRule(@Nullable RuleRef other) {
        return new Decision(result, reason, detail, other, mcp, wouldDeny, approval);
    }

    public Decision withCall(@Nullable McpCall other) {
        return new Decision(result, reason, detail, rule, other, wouldDeny, approval);
    }

    public Decision withApproval(@Nullable Approval other) {
        return new Decision(result, reason, detail, rule, mcp, wouldDeny, other);
    }

    /** This decision, noting what the policies in observe mode made of the same request. */
    public Decision withObserved(Decision observed) {
        McpCall call = mcp == null ? observed.mcp : mcp;
        return observed.result.isForwarded()
                ? withCall(call)
                : new Decision(
                        result,
                        reason,
                        "would deny: " + observed.explanation(),
                        rule,
                        call,
                        new WouldDeny(observed.reason, observed.rule),
                        approval);
    }

    /** The detail, or else the reason's code. */
    public String explanation() {
        return requireNonNullElse(detail, reason.code());
    }
}

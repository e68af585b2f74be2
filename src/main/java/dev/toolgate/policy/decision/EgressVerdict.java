package dev.toolgate.policy.decision;

import org.jspecify.annotations.Nullable;

/**
 * Whether a caller may reach a destination at all, which is decided apart from what it may ask there.
 *
 * @param rule the TrafficPolicy rule that decided, if one did
 * @param detail why it may not; empty if it may
 */
public record EgressVerdict(Reason reason, @Nullable RuleRef rule, String detail) {
    public static final EgressVerdict UNRESTRICTED = new EgressVerdict(Reason.NO_TRAFFIC_POLICY, null, "");

    public boolean allowed() {
        return reason == Reason.NO_TRAFFIC_POLICY || reason == Reason.TRAFFIC_ALLOWED;
    }

    /** For a destination that is not {@link #allowed}. */
    public Verdict.Deny denial() {
        return Verdict.Deny.blocked(reason, 403, detail);
    }
}

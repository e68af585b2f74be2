package dev.toolgate.policy.decision;

import org.jspecify.annotations.Nullable;

/**
 * Whether a caller may reach a destination at all, which is decided apart from what it may ask there.
 *
 * @param rule the TrafficPolicy rule that decided, if one did
 * @param refusal null if the destination may be reached
 */
public record EgressVerdict(
        Reason reason, @Nullable RuleRef rule, @Nullable Decision refusal) {
    public static final EgressVerdict UNRESTRICTED = new EgressVerdict(Reason.NO_TRAFFIC_POLICY, null, null);

    public static EgressVerdict refused(Decision refusal, @Nullable RuleRef rule) {
        return new EgressVerdict(refusal.reason(), rule, refusal);
    }
}

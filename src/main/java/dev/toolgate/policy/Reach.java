package dev.toolgate.policy;

import org.jspecify.annotations.Nullable;

/**
 * Whether a caller may reach a destination at all, which is decided apart from what it may ask there.
 *
 * @param rule the TrafficPolicy rule that decided, if one did
 * @param refusal null if the destination may be reached
 */
public record Reach(
        Reason reason, @Nullable RuleRef rule, @Nullable Decision refusal) {
    static final Reach UNRESTRICTED = new Reach(Reason.NO_TRAFFIC_POLICY, null, null);

    static Reach refused(Decision refusal, @Nullable RuleRef rule) {
        return new Reach(refusal.reason(), rule, refusal);
    }
}

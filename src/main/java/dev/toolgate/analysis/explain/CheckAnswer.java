package dev.toolgate.analysis.explain;

import dev.toolgate.net.Addresses;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.decision.TunnelPlan;
import dev.toolgate.policy.decision.Verdict;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * Whether the destination may be reached, or what is done with the tunnel.
 *
 * @param answer {@code reachable} or {@code refused}; {@code plain}, {@code inspected}, {@code relayed} or {@code closed}
 */
public record CheckAnswer(
        String answer,
        String why,
        @Nullable String address,
        @Nullable String policy,
        @Nullable String rule) {
    static CheckAnswer of(EgressVerdict reach, @Nullable InetAddress address) {

        String allowed = reach.rule() == null ? "no TrafficPolicy restricts this caller" : "a TrafficPolicy allows it";
        return reach.allowed()
                ? of("reachable", allowed, address, reach.rule())
                : of("refused", reach.detail(), address, reach.rule());
    }

    static CheckAnswer of(@Nullable TunnelPlan plan) {
        if (plan instanceof Verdict.Allow relay) {
            RuleRef rule = relay.decision().rule();
            return of(
                    "relayed",
                    rule == null
                            ? "no rule needs to see inside"
                            : relay.decision().reason() == Reason.TCP_ALLOWED
                                    ? "a TCP rule allows it"
                                    : "a rule passes TLS through",
                    null,
                    rule);
        }
        if (plan instanceof Verdict.Deny close) {
            Decision refusal = close.decision();
            return of("closed", String.valueOf(refusal.detail()), null, refusal.rule());
        }
        return plan == null
                ? of("plain", "HTTP without TLS is always judged", null, null)
                : of("inspected", "the gateway opens the TLS and judges each request", null, null);
    }

    private static CheckAnswer of(String answer, String why, @Nullable InetAddress address, @Nullable RuleRef rule) {
        return new CheckAnswer(
                answer,
                why,
                address == null ? null : Addresses.text(address),
                rule == null ? null : rule.profile(),
                rule == null ? null : rule.rule());
    }
}

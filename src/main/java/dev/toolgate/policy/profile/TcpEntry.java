package dev.toolgate.policy.profile;

import dev.toolgate.manifest.TcpRule;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.decision.Verdict;

/**
 * One of the {@code tcpRules} in a chain.
 *
 * @param position that of the first rule that it skips, which belongs to the next profile
 */
public record TcpEntry(int position, TcpRule rule, RuleRef ref) {
    public Verdict verdict() {
        return rule.allow()
                ? Verdict.Allow.of(Decision.of(Result.PASSTHROUGH, Reason.TCP_ALLOWED, null)
                        .withRule(ref))
                : denial();
    }

    public Verdict.Deny denial() {
        return Verdict.Deny.blocked(Reason.TCP_DENIED, 403, "a TCP rule denies this address and port")
                .withRule(ref);
    }
}

package dev.toolgate.analysis;

import static java.util.Objects.requireNonNull;

import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.RuleRef;
import java.util.ArrayList;
import java.util.List;

/**
 * A rule in a caller's chain, seen from a decision.
 *
 * @param named whether the decision names it
 * @param reached whether the chain had not yet ended
 */
public record ChainRule(SecurityProfile profile, Rule rule, boolean named, boolean reached) {
    public static List<ChainRule> of(Snapshot snapshot, Pod pod, Decision decision) {
        boolean endsChain = endsChain(decision);
        boolean byTcpRule = isByTcpRule(decision);
        List<ChainRule> chain = new ArrayList<>();
        boolean reached = true;
        for (SecurityProfile profile : snapshot.profiles(pod)) {
            for (Rule rule : profile.rules()) {
                boolean named =
                        !byTcpRule && new RuleRef(profile.id().qualifiedName(), rule.name()).equals(decision.rule());
                chain.add(new ChainRule(profile, rule, named, reached));
                reached &= !(named && endsChain);
            }
            reached &= !(byTcpRule
                    && requireNonNull(decision.rule())
                            .profile()
                            .equals(profile.id().qualifiedName()));
        }
        return chain;
    }

    /** Whether one of the {@code tcpRules} ended the chain, and is the rule that the decision names. */
    public static boolean isByTcpRule(Decision decision) {
        return decision.rule() != null
                && (decision.reason() == Reason.TCP_ALLOWED || decision.reason() == Reason.TCP_DENIED);
    }

    /** Whether the chain ended at the rule that the decision names. */
    public static boolean endsChain(Decision decision) {
        return !decision.result().isForwarded() || decision.reason() == Reason.BYPASS;
    }
}

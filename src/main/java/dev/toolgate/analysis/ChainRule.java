package dev.toolgate.analysis;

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
        boolean endsChain = !decision.result().isForwarded() || decision.reason() == Reason.BYPASS;
        List<ChainRule> chain = new ArrayList<>();
        boolean reached = true;
        for (SecurityProfile profile : snapshot.profiles(pod)) {
            for (Rule rule : profile.rules()) {
                boolean named = new RuleRef(profile.id().qualifiedName(), rule.name()).equals(decision.rule());
                chain.add(new ChainRule(profile, rule, named, reached));
                reached &= !(named && endsChain);
            }
        }
        return chain;
    }
}

package dev.toolgate.policy;

import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Scope;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Destination;

/** Closes the hosts that an invalid policy names to the Pods it selects, which it was written to restrain. */
record Quarantine(Kind kind, Scope scope, Verdict.Deny denial) {
    static Quarantine of(ObjectId policy, Scope scope) {
        String detail = "a policy for this caller and host is invalid; the gateway's log has the error";
        return new Quarantine(
                policy.kind(),
                scope,
                Verdict.Deny.blocked(Reason.INVALID_POLICY, 503, detail)
                        .withRule(new RuleRef(policy.qualifiedName(), null)));
    }

    boolean covers(Destination destination) {
        return scope.domains().stream()
                .anyMatch(domain -> domain.matches(destination.host())
                        || destination.aliases().stream().anyMatch(domain::matches));
    }

    /** Whether it stands in for rules on packets and lookups, and not only on requests. */
    boolean closesTheNetwork() {
        return kind == Kind.TRAFFIC_POLICY || kind == Kind.GLOBAL_TRAFFIC_POLICY;
    }
}

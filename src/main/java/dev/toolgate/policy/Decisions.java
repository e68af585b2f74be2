package dev.toolgate.policy;

import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.LocalReply;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.RuleRef;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The decisions that rules make. */
final class Decisions {
    private Decisions() {}

    static Decision forwarded(Reason reason, @Nullable RuleRef rule, List<HeaderChange> changes) {
        Result unchanged = reason == Reason.BYPASS ? Result.BYPASSED : Result.PASSTHROUGH;
        return changes.isEmpty()
                ? new Decision(unchanged, reason, null, rule, null, null, List.of())
                : new Decision(Result.MUTATED, reason, null, rule, null, null, List.copyOf(changes));
    }

    /** A refusal in the gateway's words. The record names the rule; the caller is not told it. */
    static Decision refusal(Reason reason, int status, String detail, RuleRef rule) {
        LocalReply answer = Decision.refusal(reason, status, detail).answer();
        return new Decision(Result.BLOCKED, reason, detail, rule, null, answer, List.of());
    }
}

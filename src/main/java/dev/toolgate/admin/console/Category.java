package dev.toolgate.admin.console;

import com.google.common.base.Ascii;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Result;

/** The console's categories of decision. */
enum Category {
    ALLOWED,
    /** Let through, though a policy in observe mode would have denied it. */
    WOULD_DENY,
    DENIED,
    FAILED;

    static Category of(Decision decision) {
        if (decision.result() == Result.BLOCKED) {
            return DENIED;
        }
        if (decision.wouldDeny() != null) {
            return WOULD_DENY;
        }
        return decision.result() == Result.ERROR ? FAILED : ALLOWED;
    }

    @Override
    public String toString() {
        return Ascii.toLowerCase(name());
    }
}

package dev.toolgate.analysis;

import com.google.common.base.Ascii;
import dev.toolgate.policy.decision.Decision;

/** Whether a call gets through. */
public enum Prediction {
    ALLOWED,
    DENIED,
    /** It turns on something that was not given or not recorded. */
    UNKNOWN;

    static Prediction of(Decision decision) {
        return decision.forwards() ? ALLOWED : DENIED;
    }

    @Override
    public String toString() {
        return Ascii.toLowerCase(name());
    }
}

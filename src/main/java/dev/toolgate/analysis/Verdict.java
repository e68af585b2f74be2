package dev.toolgate.analysis;

import com.google.common.base.Ascii;
import dev.toolgate.policy.Decision;

/** Whether a call gets through. */
public enum Verdict {
    ALLOWED,
    DENIED,
    /** It turns on something that was not given or not recorded. */
    UNKNOWN;

    static Verdict of(Decision decision) {
        return decision.forwards() ? ALLOWED : DENIED;
    }

    @Override
    public String toString() {
        return Ascii.toLowerCase(name());
    }
}

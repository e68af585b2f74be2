package dev.toolgate.analysis;

import com.google.common.base.Ascii;
import dev.toolgate.enforce.Forecast;
import dev.toolgate.policy.decision.Verdict;

/** Whether a call gets through. */
public enum Prediction {
    ALLOWED,
    DENIED,
    /** It turns on something that was not given or not recorded. */
    UNKNOWN;

    static Prediction of(Forecast forecast) {
        Verdict verdict = forecast.verdict();
        return verdict == null ? UNKNOWN : verdict instanceof Verdict.Allow ? ALLOWED : DENIED;
    }

    @Override
    public String toString() {
        return Ascii.toLowerCase(name());
    }
}

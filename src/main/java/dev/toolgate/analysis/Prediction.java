package dev.toolgate.analysis;

import com.google.common.base.Ascii;
import dev.toolgate.enforce.Forecast;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.Verdict;

/** Whether a call gets through. */
public enum Prediction {
    /** To its origin, or to the gateway where that stands in for it. */
    ALLOWED,
    DENIED,
    /** Only if a person approves it. */
    APPROVAL,
    /** It turns on something that was not given or not recorded. */
    UNKNOWN;

    public static Prediction of(Forecast forecast) {
        Verdict verdict = forecast.verdict();
        if (verdict == null) {
            return UNKNOWN;
        }
        if (verdict.decision().reason() == Reason.APPROVAL_REQUIRED) {
            return APPROVAL;
        }
        return verdict instanceof Verdict.Allow || verdict.decision().result() == Result.ANSWERED ? ALLOWED : DENIED;
    }

    @Override
    public String toString() {
        return Ascii.toLowerCase(name());
    }
}

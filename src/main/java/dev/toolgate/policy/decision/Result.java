package dev.toolgate.policy.decision;

import java.util.Locale;

/** What became of a request or tunnel. Where several fit, the earliest here applies. */
public enum Result {
    /** The origin, a credential or the gateway failed it. */
    ERROR,
    /** The gateway refused it. */
    BLOCKED,
    /** Forwarded with changed headers. */
    MUTATED,
    /** Forwarded by a {@code bypass}. */
    BYPASSED,
    /** Forwarded as it came. */
    PASSTHROUGH,
    /** The gateway answered: a question to itself, or to an OAuth endpoint that it stands in for. */
    ANSWERED,
    /** It waits for a person. Only the audit event that announces the approval says so. */
    PENDING;

    private final String code = name().toLowerCase(Locale.ROOT);

    public boolean isForwarded() {
        return this == MUTATED || this == BYPASSED || this == PASSTHROUGH;
    }

    /** The spelling in logs and metrics. */
    public String code() {
        return code;
    }
}

package dev.toolgate.sandbox.doctor;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP reply.
 *
 * @param decision the id of its line in the decision log, if the gateway itself answered
 * @param body read only if the gateway answered
 */
record ProbeReply(int status, @Nullable String decision, String body) {
    /** Statuses that mean a failure or a limit in the gateway, not a denial by policy. */
    private static final Set<Integer> FAILURES = Set.of(408, 429, 500, 502, 503, 504);

    boolean fromGateway() {
        return decision != null;
    }

    boolean isDenial() {
        return fromGateway() && !FAILURES.contains(status);
    }

    @Override
    public String toString() {
        return "status " + status + (fromGateway() ? ", decision " + decision : "");
    }
}

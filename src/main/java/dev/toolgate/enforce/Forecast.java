package dev.toolgate.enforce;

import static java.util.Objects.requireNonNullElse;

import dev.toolgate.net.Host;
import dev.toolgate.policy.Known;
import dev.toolgate.policy.Need;
import dev.toolgate.policy.Progress;
import dev.toolgate.policy.Route;
import dev.toolgate.policy.Routing;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.TunnelPlan;
import dev.toolgate.policy.decision.Verdict;
import java.net.InetAddress;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What would become of a call.
 *
 * @param tunnel the outcome for its tunnel; null for plain HTTP
 * @param request the outcome for its request; null if the gateway would never see one
 */
public record Forecast(@Nullable Progress tunnel, @Nullable Progress request) {
    public Known known() {
        return last().known();
    }

    /** Null if the requests inside an inspected tunnel decide, and none was given. */
    public @Nullable Verdict verdict() {
        return last() instanceof Progress.Done done ? done.verdict() : null;
    }

    /** Null if the caller itself is refused. */
    public @Nullable EgressVerdict egress() {
        Routing routing = known().routing();
        return routing == null ? null : routing.egress();
    }

    /** The address that was judged, if any. */
    public @Nullable InetAddress address() {
        Routing routing = known().routing();
        return routing == null ? null : routing.address();
    }

    public Set<Host> aliases() {
        return known().aliases();
    }

    /** Null for plain HTTP, or if the destination may not be reached. */
    public @Nullable TunnelPlan plan() {
        if (tunnel == null || !isRouted()) {
            return null;
        }
        return tunnel instanceof Progress.Done done ? done.verdict() : TunnelPlan.INSPECT;
    }

    /** Whether the request came to the chain of rules. */
    public boolean rulesRan() {
        return request != null && isRouted();
    }

    /** Whether the verdict turned on a need of that kind. */
    public boolean needed(Class<? extends Need<?>> kind) {
        return !known().asked(kind).isEmpty();
    }

    private boolean isRouted() {
        return known().routing() instanceof Route;
    }

    private Progress last() {
        return requireNonNullElse(request, tunnel);
    }
}

package dev.toolgate.proxy;

import static java.util.Objects.requireNonNullElse;

import dev.toolgate.net.Body;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Decision;
import dev.toolgate.policy.Reason;
import dev.toolgate.policy.Request;
import dev.toolgate.policy.TunnelPlan;
import dev.toolgate.proxy.origin.Route;
import org.jspecify.annotations.Nullable;

/** Whether a changed policy ends something that an earlier one let through. Each gives the reason, or null. */
final class Revocations {
    private Revocations() {}

    /** For a reply that is still streaming, or a WebSocket. The body was judged when it was sent. */
    static @Nullable Decision of(CallerPolicy policy, Route route, Request request) {
        Decision objection = Router.objection(policy, route);
        Decision now = objection == null ? policy.match(request).decide(Body.EMPTY) : objection;
        return now.forwards() ? null : revoked(now);
    }

    /** For a tunnel, given what the policy would now do with its bytes. */
    static @Nullable Decision of(CallerPolicy policy, Route route, TunnelPlan plan, boolean inspected) {
        Decision objection = Router.objection(policy, route);
        if (objection != null) {
            return revoked(objection);
        }
        if (plan instanceof TunnelPlan.Close close) {
            return revoked(close.decision());
        }
        return plan instanceof TunnelPlan.Inspect && !inspected
                ? Decision.refusal(Reason.REVOKED, 403, "closed after a policy change: it must now be inspected")
                : null;
    }

    private static Decision revoked(Decision now) {
        String why = requireNonNullElse(now.detail(), now.reason().code());
        return Decision.refusal(Reason.REVOKED, 403, "closed after a policy change: " + why)
                .after(now);
    }
}

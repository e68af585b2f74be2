package dev.toolgate.proxy;

import static java.util.Objects.requireNonNullElse;

import dev.toolgate.net.Body;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Destination;
import dev.toolgate.policy.Evaluation;
import dev.toolgate.policy.Request;
import dev.toolgate.policy.TunnelPlan;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.ReplyMode;
import dev.toolgate.proxy.origin.Route;
import dev.toolgate.proxy.wire.Futures;
import java.net.InetAddress;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Whether a changed policy ends something that an earlier one let through. */
final class Revocations {
    /** What a policy has against something open to that destination, or null. */
    interface Objection {
        @Nullable
        Decision of(CallerPolicy policy, Destination destination);
    }

    private Revocations() {}

    /** For a reply that is still streaming, or a WebSocket. The body was judged when it was sent. */
    static Objection toReply(Request request) {
        return (policy, destination) -> {
            Decision now = policy.match(request, destination.aliases()).decide(Body.EMPTY);
            return now.forwards() ? null : now;
        };
    }

    /** A body that is partly with the origin cannot be judged, so its client has to send it again. */
    static Objection toUnjudged(Request request) {
        return (policy, destination) -> {
            Evaluation now = policy.match(request, destination.aliases());
            Decision unread = now.needsBody() ? now.tooLarge() : null;
            return unread == null || unread.forwards()
                    ? null
                    : Decision.refusal(Reason.NOT_INSPECTABLE, 403, "its body must now be judged")
                            .after(unread);
        };
    }

    /** An event stream cannot be filtered from the middle, so its client has to open it again. */
    static Objection toUnfiltered(Request request, String replyType) {
        return (policy, destination) -> Screening.replyMode(policy, request, destination.aliases()) == ReplyMode.FILTER
                        && GuardedHeaders.namesEvents(List.of(replyType))
                ? Decision.refusal(Reason.UNFILTERABLE_REPLY, 403, "its lists must now be filtered")
                : null;
    }

    static Objection toRelay(boolean tls) {
        return (policy, destination) -> {
            TunnelPlan plan = tls ? policy.forTls(destination) : policy.forOpaque(destination);
            return plan instanceof TunnelPlan.Inspect
                    ? Decision.refusal(Reason.NOT_INSPECTABLE, 403, "it must now be inspected")
                    : closing(plan);
        };
    }

    static Objection toInspection() {
        return (policy, destination) -> closing(policy.forTls(destination));
    }

    /** A check to run after each change of policy. It calls {@code revoke} if the route may no longer be used. */
    static Runnable check(
            ClientConnection caller,
            Route route,
            DecisionRecorder recorder,
            Objection objection,
            Consumer<Decision> revoke) {
        return () -> {
            CallerPolicy policy = caller.policy();
            Futures.then(
                    caller.loop().router().withAliases(policy, route.destination()),
                    destination -> {
                        Decision now = unreachable(policy, destination, route, recorder.address());
                        now = now == null ? objection.of(policy, destination) : now;
                        if (now != null) {
                            revoke.accept(revoked(now));
                        }
                    },
                    unknown -> revoke.accept(revoked(unknown.decision())));
        };
    }

    /** {@code dialled} is null for an inspected tunnel, whose requests each find an address of their own. */
    private static @Nullable Decision unreachable(
            CallerPolicy policy, Destination destination, Route route, @Nullable InetAddress dialled) {
        if (policy.refusal() != null) {
            return policy.refusal();
        }
        if (route.addresses().isEmpty() || (route.proxy() == null && dialled != null)) {
            return policy.reach(destination, dialled).refusal();
        }
        List<Decision> refusals = route.addresses().stream()
                .flatMap(address ->
                        Stream.ofNullable(policy.reach(destination, address).refusal()))
                .toList();
        // A company proxy picks its own address for the name, so every one of them must pass.
        int tolerated = route.proxy() == null ? route.addresses().size() - 1 : 0;
        return refusals.size() > tolerated ? refusals.get(0) : null;
    }

    private static @Nullable Decision closing(TunnelPlan plan) {
        return plan instanceof TunnelPlan.Close close ? close.decision() : null;
    }

    static Decision revoked(Decision now) {
        String why = requireNonNullElse(now.detail(), now.reason().code());
        return Decision.refusal(Reason.REVOKED, 403, "closed after a policy change: " + why)
                .after(now);
    }
}

package dev.toolgate.proxy;

import com.google.common.collect.Sets;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Destination;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.proxy.origin.Resolver;
import dev.toolgate.proxy.origin.Route;
import dev.toolgate.proxy.origin.UpstreamProxy;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.RejectedException;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Asks the first two questions: who is calling, and may they reach the destination. */
final class Router {
    private final EventLoop loop;
    private final Resolver resolver;
    private final @Nullable UpstreamProxy upstreamProxy;

    Router(EventLoop loop, Resolver resolver, @Nullable UpstreamProxy upstreamProxy) {
        this.loop = loop;
        this.resolver = resolver;
        this.upstreamProxy = upstreamProxy;
    }

    /** All that can be asked of a tunnel to an address while its caller may still give a name. */
    static void admit(CallerPolicy policy, InetAddress address, int port, DecisionRecorder recorder)
            throws RejectedException {
        require(policy.refusal());
        recorder.address(address);
        require(policy.guard(address, port), recorder);
    }

    /** Resolves the name once, and keeps the addresses that the caller may reach. */
    Future<Route> route(CallerPolicy policy, Authority authority, DecisionRecorder recorder) {
        Promise<Route> route = loop.newPromise();
        InetAddress address = authority.host().address();
        try {
            if (address == null) {
                require(policy.refusal());
                // A name that no address could make reachable is never looked up: DNS carries data out too.
                require(policy.reachAtBest(Destination.of(authority)), recorder);
                resolve(policy, Destination.of(authority), recorder, route);
            } else {
                admit(policy, address, authority.port(), recorder);
                Futures.then(
                        withAliases(policy, Destination.of(authority)),
                        destination -> route.setSuccess(permitted(policy, destination, List.of(address), recorder)),
                        route::setFailure);
            }
        } catch (RejectedException refusal) {
            route.setFailure(refusal);
        }
        return route;
    }

    /** For a bare address, adds the names in the caller's policy that resolve to it. */
    Future<Destination> withAliases(CallerPolicy policy, Destination destination) {
        InetAddress address = destination.host().address();
        if (address == null || policy.names().isEmpty()) {
            return loop.newSucceededFuture(destination);
        }
        Promise<Destination> known = loop.newPromise();
        Futures.then(
                resolver.namesOf(address, policy.names(), loop),
                names -> known.setSuccess(new Destination(
                        destination.authority(),
                        Sets.union(names, destination.aliases()).immutableCopy())),
                known::setFailure);
        return known;
    }

    private void resolve(
            CallerPolicy policy, Destination destination, DecisionRecorder recorder, Promise<Route> route) {
        Futures.then(
                resolver.resolve(destination.host(), loop),
                addresses -> route.setSuccess(permitted(policy, destination, addresses, recorder)),
                refusal -> {
                    // Behind a company proxy, outside names often resolve nowhere else.
                    if (refusal.decision().reason() != Reason.DNS_FAILED || proxyFor(destination, List.of()) == null) {
                        route.setFailure(refusal);
                        return;
                    }
                    try {
                        require(policy.reach(destination, null), recorder);
                        route.setSuccess(new Route(destination, List.of(), upstreamProxy));
                    } catch (RejectedException rejected) {
                        route.setFailure(rejected);
                    }
                });
    }

    private Route permitted(
            CallerPolicy policy, Destination destination, List<InetAddress> addresses, DecisionRecorder recorder)
            throws RejectedException {
        UpstreamProxy proxy = proxyFor(destination, addresses);
        List<InetAddress> permitted = new ArrayList<>(addresses.size());
        for (InetAddress address : addresses) {
            if (policy.reach(destination, address).refusal() == null) {
                permitted.add(address);
            } else if (proxy != null) {
                // A company proxy picks its own address for the name, so every one of them must pass.
                judge(policy, destination, address, recorder);
            }
        }
        judge(policy, destination, (permitted.isEmpty() ? addresses : permitted).get(0), recorder);
        return new Route(destination, permitted, proxy);
    }

    private static void judge(
            CallerPolicy policy, Destination destination, InetAddress address, DecisionRecorder recorder)
            throws RejectedException {
        EgressVerdict reach = policy.reach(destination, address);
        recorder.address(address);
        recorder.reach(reach);
        require(reach.refusal());
    }

    private static void require(EgressVerdict reach, DecisionRecorder recorder) throws RejectedException {
        if (reach.refusal() != null) {
            recorder.reach(reach);
            throw new RejectedException(reach.refusal());
        }
    }

    private static void require(@Nullable Decision refusal) throws RejectedException {
        if (refusal != null) {
            throw new RejectedException(refusal);
        }
    }

    private @Nullable UpstreamProxy proxyFor(Destination destination, List<InetAddress> addresses) {
        return upstreamProxy != null && upstreamProxy.carries(destination.host(), addresses) ? upstreamProxy : null;
    }
}

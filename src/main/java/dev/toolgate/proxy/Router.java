package dev.toolgate.proxy;

import dev.toolgate.net.Authority;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Decision;
import dev.toolgate.policy.Destination;
import dev.toolgate.policy.Reason;
import dev.toolgate.proxy.origin.Resolver;
import dev.toolgate.proxy.origin.Route;
import dev.toolgate.proxy.origin.UpstreamProxy;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.Refusal;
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

    /** Resolves the name once, and keeps the addresses that the caller may reach. */
    Future<Route> route(CallerPolicy policy, Authority authority, Trace trace) {
        Decision unknown = policy.refusal();
        if (unknown != null) {
            return loop.newFailedFuture(new Refusal(unknown));
        }
        Promise<Route> route = loop.newPromise();
        Futures.then(
                resolver.resolve(authority.host(), loop),
                addresses -> route.setSuccess(permitted(policy, authority, addresses, trace)),
                refusal -> {
                    // Behind a company proxy, outside names often resolve nowhere else.
                    if (refusal.decision().reason() == Reason.DNS_FAILED && proxyFor(authority, List.of()) != null) {
                        route.setSuccess(new Route(authority, List.of(), upstreamProxy));
                    } else {
                        route.setFailure(refusal);
                    }
                });
        return route;
    }

    private Route permitted(CallerPolicy policy, Authority authority, List<InetAddress> addresses, Trace trace)
            throws Refusal {
        UpstreamProxy proxy = proxyFor(authority, addresses);
        List<InetAddress> permitted = new ArrayList<>(addresses.size());
        Decision refusal = null;
        for (InetAddress address : addresses) {
            Decision verdict = policy.reach(new Destination(authority, address));
            if (verdict == null) {
                permitted.add(address);
            } else if (refusal == null) {
                refusal = verdict;
                trace.address(address);
            }
        }
        // A company proxy picks its own address for the name, so every one of them must pass.
        if (refusal != null && (permitted.isEmpty() || proxy != null)) {
            throw new Refusal(refusal);
        }
        trace.address(permitted.get(0));
        return new Route(authority, permitted, proxy);
    }

    private @Nullable UpstreamProxy proxyFor(Authority authority, List<InetAddress> addresses) {
        return upstreamProxy != null && upstreamProxy.carries(authority.host(), addresses) ? upstreamProxy : null;
    }

    /** Why a policy would refuse a route that is in use, or null. */
    static @Nullable Decision objection(CallerPolicy policy, Route route) {
        Decision objection = policy.refusal();
        for (InetAddress address : route.addresses()) {
            if (objection == null) {
                objection = policy.reach(new Destination(route.authority(), address));
            }
        }
        return objection;
    }
}

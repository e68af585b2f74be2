package dev.toolgate.proxy;

import dev.toolgate.net.Authority;
import dev.toolgate.net.OutboundHttp;
import dev.toolgate.policy.BlockedAddresses;
import dev.toolgate.policy.Destination;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.proxy.origin.Dialer;
import dev.toolgate.proxy.origin.OriginPool;
import dev.toolgate.proxy.origin.Resolver;
import dev.toolgate.proxy.origin.Route;
import dev.toolgate.proxy.origin.UpstreamProxy;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.Limits;
import dev.toolgate.proxy.wire.RejectedException;
import dev.toolgate.proxy.wire.Transport;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.Closeable;
import java.net.InetAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The gateway's own way out, with the same DNS, trust and company proxy as its callers'. It has a thread of its own,
 * which starts with the first request, so no webhook can delay a sandbox.
 */
public final class Outbound implements Closeable {
    private static final InetAddress SELF = InetAddress.getLoopbackAddress();

    private final EventLoopGroup group;
    private final EventLoop loop;
    private final Resolver resolver;
    private final OriginPool pool;
    private final @Nullable UpstreamProxy upstreamProxy;

    public Outbound(GatewaySettings settings) {
        Transport transport = Transport.best();
        Limits limits = settings.limits();
        group = new MultiThreadIoEventLoopGroup(1, new DefaultThreadFactory("toolgate-outbound", true), transport.io());
        loop = group.next();
        resolver =
                new Resolver(settings.fixedAddresses(), settings.dnsServers(), limits.dnsCacheSize(), transport, loop);
        pool = new OriginPool(
                loop, new Dialer(loop, transport, resolver, limits.connectTimeout()), settings.originTls(), limits);
        upstreamProxy = settings.upstreamProxy();
    }

    /** For URLs that a policy gives. */
    public OutboundHttp behind(BlockedAddresses guard) {
        return request -> send(request, guard);
    }

    /** For URLs that the operator gives in a flag. */
    public OutboundHttp unguarded() {
        return request -> send(request, null);
    }

    private CompletableFuture<OutboundHttp.Outcome> send(
            OutboundHttp.Request request, @Nullable BlockedAddresses guard) {
        OutboundCall call = new OutboundCall(request, loop);
        loop.execute(() -> {
            try {
                Authority to = call.begin();
                Futures.then(
                        resolver.resolve(to.host(), loop),
                        addresses -> dial(call, route(to, addresses, guard)),
                        unresolved -> {
                            if (proxyFor(to, List.of()) == null) {
                                call.onError(unresolved);
                            } else {
                                dial(call, new Route(Destination.of(to), List.of(), upstreamProxy));
                            }
                        });
            } catch (IllegalArgumentException e) {
                call.onError(RejectedException.badRequest("the URL does not name a host and port"));
            }
        });
        return call.outcome();
    }

    private Route route(Authority to, List<InetAddress> addresses, @Nullable BlockedAddresses guard)
            throws RejectedException {
        for (InetAddress address : addresses) {
            Decision refusal = guard == null ? null : guard.check(address, to.port());
            if (refusal != null) {
                throw new RejectedException(refusal);
            }
        }
        return new Route(Destination.of(to), addresses, proxyFor(to, addresses));
    }

    private @Nullable UpstreamProxy proxyFor(Authority to, List<InetAddress> addresses) {
        return upstreamProxy != null && upstreamProxy.carries(to.host(), addresses) ? upstreamProxy : null;
    }

    private void dial(OutboundCall call, Route route) {
        Futures.then(
                pool.take(SELF, route, call.protocol(), call.outcome()::isDone),
                connection -> call.run(connection.open(), route),
                call::onError);
    }

    @Override
    public void close() {
        group.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}

package dev.toolgate.proxy;

import dev.toolgate.net.Authority;
import dev.toolgate.net.Courier;
import dev.toolgate.policy.Decision;
import dev.toolgate.policy.Destination;
import dev.toolgate.policy.DestinationGuard;
import dev.toolgate.proxy.origin.Dialer;
import dev.toolgate.proxy.origin.OriginPool;
import dev.toolgate.proxy.origin.Resolver;
import dev.toolgate.proxy.origin.Route;
import dev.toolgate.proxy.origin.UpstreamProxy;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.Limits;
import dev.toolgate.proxy.wire.Refusal;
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
    public Courier behind(DestinationGuard guard) {
        return letter -> send(letter, guard);
    }

    /** For URLs that the operator gives in a flag. */
    public Courier unguarded() {
        return letter -> send(letter, null);
    }

    private CompletableFuture<Courier.Outcome> send(Courier.Letter letter, @Nullable DestinationGuard guard) {
        Errand errand = new Errand(letter, loop);
        loop.execute(() -> {
            try {
                Authority to = errand.begin();
                Futures.then(
                        resolver.resolve(to.host(), loop),
                        addresses -> dial(errand, route(to, addresses, guard)),
                        unresolved -> {
                            if (proxyFor(to, List.of()) == null) {
                                errand.broke(unresolved);
                            } else {
                                dial(errand, new Route(Destination.of(to), List.of(), upstreamProxy));
                            }
                        });
            } catch (IllegalArgumentException e) {
                errand.broke(Refusal.badRequest("the URL does not name a host and port"));
            }
        });
        return errand.outcome();
    }

    private Route route(Authority to, List<InetAddress> addresses, @Nullable DestinationGuard guard) throws Refusal {
        for (InetAddress address : addresses) {
            Decision refusal = guard == null ? null : guard.check(address, to.port());
            if (refusal != null) {
                throw new Refusal(refusal);
            }
        }
        return new Route(Destination.of(to), addresses, proxyFor(to, addresses));
    }

    private @Nullable UpstreamProxy proxyFor(Authority to, List<InetAddress> addresses) {
        return upstreamProxy != null && upstreamProxy.carries(to.host(), addresses) ? upstreamProxy : null;
    }

    private void dial(Errand errand, Route route) {
        Futures.then(
                pool.take(SELF, route, errand.protocol(), errand.outcome()::isDone),
                connection -> errand.run(connection.open(), route),
                errand::broke);
    }

    @Override
    public void close() {
        group.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}

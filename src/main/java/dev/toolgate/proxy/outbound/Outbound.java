package dev.toolgate.proxy.outbound;

import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Authority;
import dev.toolgate.net.OutboundHttp;
import dev.toolgate.policy.Route;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.Destination;
import dev.toolgate.policy.input.Resolution;
import dev.toolgate.proxy.client.GatewaySettings;
import dev.toolgate.proxy.origin.Dialer;
import dev.toolgate.proxy.origin.OriginPool;
import dev.toolgate.proxy.origin.Resolver;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.Limits;
import dev.toolgate.proxy.wire.Transport;
import dev.toolgate.tls.OriginContexts;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.Closeable;
import java.net.InetAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The gateway's own way out, with the same DNS, trust and company proxy as its callers'. It has a thread of its own,
 * which starts with the first request, so no webhook can delay a sandbox.
 */
public final class Outbound implements Closeable {
    private static final int MAX_REPLY = 64 * 1024;
    private static final InetAddress SELF = InetAddress.getLoopbackAddress();

    /** How some requests are sent, and how much of a reply is read. */
    record Client(OriginPool pool, OriginPool.Protocol secure, OriginPool.Protocol plain, int maxReply) {}

    private record Parts(EventLoopGroup group, EventLoop loop, Resolver resolver, Dialer dialer, Client usual) {}

    private final Supplier<GatewaySettings> settings;
    private @Nullable Parts parts;
    private boolean closed;

    /** @param settings asked for at the first use, so that a process that calls nobody loads no TLS */
    public Outbound(Supplier<GatewaySettings> settings) {
        this.settings = settings;
    }

    private synchronized Parts parts() {
        if (parts == null) {
            if (closed) {
                throw new RejectedExecutionException("the gateway has stopped");
            }
            GatewaySettings given = settings.get();
            Transport transport = Transport.best();
            Limits limits = given.limits();
            EventLoopGroup group = new MultiThreadIoEventLoopGroup(
                    1, new DefaultThreadFactory("toolgate-outbound", true), transport.io());
            EventLoop loop = group.next();
            Resolver resolver = given.newResolver(transport, loop);
            Dialer dialer = new Dialer(loop, transport, resolver, given.upstreamProxy(), limits.connectTimeout(), null);
            Client usual = new Client(
                    new OriginPool(loop, dialer, given.originTls(), limits),
                    OriginPool.Protocol.TLS,
                    OriginPool.Protocol.PLAIN,
                    MAX_REPLY);
            parts = new Parts(group, loop, resolver, dialer, usual);
        }
        return parts;
    }

    /** For URLs that a policy gives. */
    public OutboundHttp behind(BlockedAddresses guard) {
        return request -> send(request, parts().usual(), guard);
    }

    /** For URLs that the operator gives in a flag. */
    public OutboundHttp unguarded() {
        return request -> send(request, parts().usual(), null);
    }

    /** As {@link #unguarded()}, with connections and TLS of its own. A reply is cut soon after {@code maxReply} bytes. */
    public OutboundHttp unguarded(OriginContexts tls, boolean http2, int maxReply) {
        Client client = new Client(
                new OriginPool(
                        parts().loop(), parts().dialer(), tls, settings.get().limits()),
                http2 ? OriginPool.Protocol.TLS : OriginPool.Protocol.TLS_HTTP1,
                http2 ? OriginPool.Protocol.PLAIN_HTTP2 : OriginPool.Protocol.PLAIN,
                maxReply);
        return request -> send(request, client, null);
    }

    private CompletableFuture<OutboundHttp.Outcome> send(
            OutboundHttp.Request request, Client client, @Nullable BlockedAddresses guard) {
        EventLoop loop = parts().loop();
        OutboundCall call = new OutboundCall(request, client, loop);
        loop.execute(() -> {
            try {
                Authority to = call.begin();
                Futures.then(
                        Futures.on(loop, parts().resolver().resolve(to.host())),
                        found -> dial(client.pool(), call, route(to, found, guard)),
                        call::onError);
            } catch (IllegalArgumentException e) {
                call.onError(RejectedException.badRequest("the URL does not name a host and port"));
            }
        });
        return call.outcome();
    }

    private static Route route(Authority to, Resolution found, @Nullable BlockedAddresses guard)
            throws RejectedException {
        for (InetAddress address : found.addresses()) {
            EgressVerdict egress = guard == null ? EgressVerdict.UNRESTRICTED : guard.check(address, to.port());
            if (!egress.allowed()) {
                throw new RejectedException(egress.denial());
            }
        }
        return new Route(Destination.of(to), found.addresses(), found.viaProxy(), EgressVerdict.UNRESTRICTED);
    }

    private void dial(OriginPool pool, OutboundCall call, Route route) {
        Futures.then(
                pool.take(SELF, route, call.protocol(), call.outcome()::isDone),
                connection -> call.run(
                        connection.open(), route.authority(), parts().dialer().proxyOf(route)),
                call::onError);
    }

    /** False once its event loop has died or been closed. */
    public synchronized boolean isAlive() {
        return !closed && (parts == null || !parts.group().isShuttingDown());
    }

    @Override
    public void close() {
        Parts started;
        synchronized (this) {
            closed = true;
            started = parts;
        }
        if (started != null) {
            started.group().shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
        }
    }
}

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
import java.util.concurrent.TimeUnit;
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

    private final EventLoopGroup group;
    private final EventLoop loop;
    private final Resolver resolver;
    private final Client usual;
    private final GatewaySettings settings;
    private final Dialer dialer;

    public Outbound(GatewaySettings settings) {
        Transport transport = Transport.best();
        Limits limits = settings.limits();
        group = new MultiThreadIoEventLoopGroup(1, new DefaultThreadFactory("toolgate-outbound", true), transport.io());
        loop = group.next();
        resolver = settings.newResolver(transport, loop);
        dialer = new Dialer(loop, transport, resolver, settings.upstreamProxy(), limits.connectTimeout(), null);
        this.settings = settings;
        usual = new Client(
                new OriginPool(loop, dialer, settings.originTls(), limits),
                OriginPool.Protocol.TLS,
                OriginPool.Protocol.PLAIN,
                MAX_REPLY);
    }

    /** For URLs that a policy gives. */
    public OutboundHttp behind(BlockedAddresses guard) {
        return request -> send(request, usual, guard);
    }

    /** For URLs that the operator gives in a flag. */
    public OutboundHttp unguarded() {
        return request -> send(request, usual, null);
    }

    /** As {@link #unguarded()}, with connections and TLS of its own. A reply is cut soon after {@code maxReply} bytes. */
    public OutboundHttp unguarded(OriginContexts tls, boolean http2, int maxReply) {
        Client client = new Client(
                new OriginPool(loop, dialer, tls, settings.limits()),
                http2 ? OriginPool.Protocol.TLS : OriginPool.Protocol.TLS_HTTP1,
                http2 ? OriginPool.Protocol.PLAIN_HTTP2 : OriginPool.Protocol.PLAIN,
                maxReply);
        return request -> send(request, client, null);
    }

    private CompletableFuture<OutboundHttp.Outcome> send(
            OutboundHttp.Request request, Client client, @Nullable BlockedAddresses guard) {
        OutboundCall call = new OutboundCall(request, client, loop);
        loop.execute(() -> {
            try {
                Authority to = call.begin();
                Futures.then(
                        Futures.on(loop, resolver.resolve(to.host())),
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
                connection -> call.run(connection.open(), route.authority(), dialer.proxyOf(route)),
                call::onError);
    }

    /** False once its event loop has died or been closed. */
    public boolean isAlive() {
        return !group.isShuttingDown();
    }

    @Override
    public void close() {
        group.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}

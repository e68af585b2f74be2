package dev.toolgate.proxy.origin;

import com.google.common.base.Throwables;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.Route;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.proxy.wire.Channels;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.Http1Origin;
import dev.toolgate.proxy.wire.Http2Origin;
import dev.toolgate.proxy.wire.InboundBuffer;
import dev.toolgate.proxy.wire.Limits;
import dev.toolgate.proxy.wire.OriginConnection;
import dev.toolgate.proxy.wire.OriginFailures;
import dev.toolgate.tls.OriginContexts;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslHandshakeTimeoutException;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.net.InetAddress;
import java.security.cert.CertificateException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One event loop's HTTP connections to origins. Callers never share one, so whatever a server ties to a
 * connection, or mistakes on it, stays with the sandbox that caused it.
 */
public final class OriginPool {
    /** How to speak to the origin. */
    public enum Protocol {
        /** TLS, with the version settled by ALPN. */
        TLS,
        /** TLS for an upgrade, which only HTTP/1.1 has. */
        TLS_HTTP1,
        PLAIN,
        /** Plain HTTP/1.1 that must not be read by the company proxy on the way. */
        PLAIN_UPGRADE,
        /** HTTP/2 with prior knowledge, because the caller had it. */
        PLAIN_HTTP2
    }

    private record Key(InetAddress caller, Authority authority, Protocol protocol, boolean proxied) {}

    private final EventLoop loop;
    private final Dialer dialer;
    private final OriginContexts tls;
    private final Limits limits;
    private final Map<Key, Deque<OriginConnection>> idleByKey = new HashMap<>();
    private final Map<Key, DialQueue> waiting = new HashMap<>();

    public OriginPool(EventLoop loop, Dialer dialer, OriginContexts tls, Limits limits) {
        this.loop = loop;
        this.dialer = dialer;
        this.tls = tls;
        this.limits = limits;
    }

    /** A connection with room for a stream, to be opened at once. Nothing is dialled for an abandoned request. */
    public Future<OriginConnection> take(
            InetAddress caller, Route route, Protocol protocol, BooleanSupplier abandoned) {
        Key key = new Key(caller, route.authority(), protocol, route.viaProxy());
        OriginConnection reusable = reusable(key, route);
        return reusable == null ? enqueue(key, route, abandoned) : loop.newSucceededFuture(reusable);
    }

    /** As {@link #take}, after a connection that had been idle turned out dead. The other idle ones may be too. */
    public Future<OriginConnection> takeNew(
            InetAddress caller, Route route, Protocol protocol, BooleanSupplier abandoned) {
        return enqueue(new Key(caller, route.authority(), protocol, route.viaProxy()), route, abandoned);
    }

    private Future<OriginConnection> enqueue(Key key, Route route, BooleanSupplier abandoned) {
        DialQueue.PendingAcquire acquire = new DialQueue.PendingAcquire(route, abandoned, loop.newPromise());
        DialQueue queue = waiting.computeIfAbsent(key, absent -> new DialQueue());
        if (queue.pending.isEmpty() && queue.mayDial()) {
            dial(key, queue, acquire);
        } else {
            queue.pending.add(acquire);
        }
        return acquire.connection();
    }

    private @Nullable OriginConnection reusable(Key key, Route route) {
        Deque<OriginConnection> idle = idleByKey.get(key);
        if (idle != null) {
            for (OriginConnection connection : idle) {
                if (connection.hasRoom()
                        && (key.proxied()
                                || route.isStdio()
                                || route.addresses().contains(connection.address()))) {
                    return connection;
                }
            }
        }
        return null;
    }

    /** Serves the line as far as it can, now that a dial has ended. */
    private void advance(Key key, DialQueue queue, @Nullable Throwable failure) {
        queue.dials--;
        // Otherwise a line for an origin that never answers would wait out one timeout after another.
        RejectedException timeout =
                failure instanceof RejectedException refusal && refusal.reason() == Reason.ORIGIN_TIMEOUT
                        ? refusal
                        : null;
        for (DialQueue.PendingAcquire acquire = queue.pending.peek(); acquire != null; acquire = queue.pending.peek()) {
            OriginConnection reusable = reusable(key, acquire.route());
            if (acquire.abandoned().getAsBoolean()) {
                queue.pending.remove().connection().setFailure(RejectedException.hungUp());
            } else if (reusable != null) {
                queue.pending.remove().connection().setSuccess(reusable);
            } else if (timeout != null) {
                queue.pending.remove().connection().setFailure(timeout);
            } else if (queue.mayDial()) {
                dial(key, queue, queue.pending.remove());
            } else {
                break;
            }
        }
        if (queue.isOver()) {
            waiting.remove(key);
        }
    }

    private void dial(Key key, DialQueue queue, DialQueue.PendingAcquire acquire) {
        Promise<OriginConnection> connection = acquire.connection();
        queue.dials++;
        // As a task of its own, so that the request that dialled has its stream before the line looks for room.
        connection.addListener(done -> loop.execute(() -> advance(key, queue, done.cause())));
        connect(key, acquire, OriginContexts.Offer.USUAL);
    }

    private void connect(Key key, DialQueue.PendingAcquire acquire, OriginContexts.Offer offer) {
        Route route = acquire.route();
        UpstreamProxy proxy = dialer.proxyOf(route);
        Protocol protocol = key.protocol();
        Promise<OriginConnection> connection = acquire.connection();
        boolean stdio = route.isStdio() && protocol == Protocol.TLS;
        Futures.then(
                stdio
                        ? dialer.dialStdio(key.caller(), key.authority())
                        : proxy != null && protocol == Protocol.PLAIN
                                ? dialer.dial(proxy)
                                : dialer.dial(key.caller(), route),
                link -> {
                    connection.addListener(done -> {
                        if (!done.isSuccess()) {
                            link.channel().close();
                        }
                    });
                    if (!stdio && (protocol == Protocol.TLS || protocol == Protocol.TLS_HTTP1)) {
                        secure(link, key, acquire, offer);
                    } else {
                        speak(link, key, protocol == Protocol.PLAIN_HTTP2, connection);
                    }
                    InboundBuffer.release(link.channel());
                },
                connection::tryFailure);
    }

    private void secure(Link link, Key key, DialQueue.PendingAcquire acquire, OriginContexts.Offer offer) {
        Promise<OriginConnection> connection = acquire.connection();
        Channel channel = link.channel();
        SslHandler handler = tls.newHandler(channel.alloc(), key.authority(), key.protocol() == Protocol.TLS, offer);
        handler.setHandshakeTimeoutMillis(limits.connectTimeout().toMillis());
        ChannelHandler untilSecure = new ChannelInboundHandlerAdapter() {
            @Override
            public void userEventTriggered(ChannelHandlerContext context, Object event) {
                if (Channels.endsInput(event)) {
                    context.close();
                }
            }

            @Override
            public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
                context.close(); // the handshake's future has the cause
            }
        };
        channel.pipeline().addLast(handler, untilSecure);
        handler.handshakeFuture().addListener(handshake -> {
            if (handshake.isSuccess()) {
                channel.pipeline().remove(untilSecure);
                speak(link, key, ApplicationProtocolNames.HTTP_2.equals(handler.applicationProtocol()), connection);
                return;
            }
            channel.close();
            RejectedException failure = tlsFailure(key.authority(), handshake.cause());
            // A server that shares no cipher with the hello may say so, or just hang up.
            if (offer == OriginContexts.Offer.USUAL
                    && failure.reason() == Reason.ORIGIN_TLS_FAILED
                    && !(handshake.cause() instanceof NotSslRecordException)
                    && !acquire.abandoned().getAsBoolean()
                    && !loop.isShuttingDown()) {
                connect(key, acquire, OriginContexts.Offer.WIDE);
            } else {
                connection.tryFailure(failure);
            }
        });
    }

    private void speak(Link link, Key key, boolean http2, Promise<OriginConnection> connection) {
        OriginConnection.IdleConnections idle = new KeyedIdleConnections(key);
        String scheme = key.protocol() == Protocol.TLS ? "https" : "http";
        connection.trySuccess(
                http2
                        ? new Http2Origin(link.channel(), link.address(), scheme, limits, idle)
                        : new Http1Origin(link.channel(), link.address(), limits, idle));
    }

    private static RejectedException tlsFailure(Authority origin, Throwable cause) {
        if (cause instanceof SslHandshakeTimeoutException) {
            return RejectedException.failed(
                    Reason.ORIGIN_TIMEOUT, 504, "TLS with " + origin + " timed out (--connect-timeout)");
        }
        if (Throwables.getCausalChain(cause).stream().anyMatch(CertificateException.class::isInstance)) {
            return RejectedException.failed(
                    Reason.ORIGIN_CERTIFICATE,
                    502,
                    "the certificate of " + origin + " is not trusted (see --upstream-ca): "
                            + RejectedException.rootMessage(cause));
        }
        String why = cause instanceof NotSslRecordException
                ? "it does not speak TLS"
                : RejectedException.rootMessage(cause) + OriginFailures.TRY_PASSTHROUGH;
        return RejectedException.failed(Reason.ORIGIN_TLS_FAILED, 502, "TLS with " + origin + " failed: " + why);
    }

    /** The connection used last is taken first, so that spare ones grow old and close. */
    private final class KeyedIdleConnections implements OriginConnection.IdleConnections {
        private final Key key;

        KeyedIdleConnections(Key key) {
            this.key = key;
        }

        @Override
        public void put(OriginConnection connection) {
            idleByKey.computeIfAbsent(key, absent -> new ArrayDeque<>()).addFirst(connection);
        }

        @Override
        public void remove(OriginConnection connection) {
            Deque<OriginConnection> idle = idleByKey.get(key);
            if (idle != null && idle.remove(connection) && idle.isEmpty()) {
                idleByKey.remove(key);
            }
        }
    }
}

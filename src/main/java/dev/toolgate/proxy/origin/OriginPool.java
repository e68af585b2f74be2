package dev.toolgate.proxy.origin;

import com.google.common.base.Throwables;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.Reason;
import dev.toolgate.proxy.wire.Channels;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.Holding;
import dev.toolgate.proxy.wire.Http1Origin;
import dev.toolgate.proxy.wire.Http2Origin;
import dev.toolgate.proxy.wire.Limits;
import dev.toolgate.proxy.wire.OriginConnection;
import dev.toolgate.proxy.wire.Refusal;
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
    private final Map<Key, Deque<OriginConnection>> shelves = new HashMap<>();
    private final Map<Key, Waiting> waiting = new HashMap<>();

    public OriginPool(EventLoop loop, Dialer dialer, OriginContexts tls, Limits limits) {
        this.loop = loop;
        this.dialer = dialer;
        this.tls = tls;
        this.limits = limits;
    }

    /** A connection with room for a stream, to be opened at once. Nothing is dialled for an abandoned request. */
    public Future<OriginConnection> take(
            InetAddress caller, Route route, Protocol protocol, BooleanSupplier abandoned) {
        Key key = new Key(caller, route.authority(), protocol, route.proxy() != null);
        OriginConnection shelved = shelved(key, route);
        if (shelved != null) {
            return loop.newSucceededFuture(shelved);
        }
        Waiting.Want want = new Waiting.Want(route, abandoned, loop.newPromise());
        Waiting line = waiting.computeIfAbsent(key, absent -> new Waiting());
        if (line.wants.isEmpty() && line.mayDial()) {
            dial(key, line, want);
        } else {
            line.wants.add(want);
        }
        return want.connection();
    }

    private @Nullable OriginConnection shelved(Key key, Route route) {
        Deque<OriginConnection> shelf = shelves.get(key);
        if (shelf != null) {
            for (OriginConnection connection : shelf) {
                if (connection.hasRoom() && (key.proxied() || route.addresses().contains(connection.address()))) {
                    return connection;
                }
            }
        }
        return null;
    }

    /** Serves the line as far as it can, now that a dial has ended. */
    private void advance(Key key, Waiting line, @Nullable Throwable failure) {
        line.dials--;
        // Otherwise a line for an origin that never answers would wait out one timeout after another.
        Refusal timeout =
                failure instanceof Refusal refusal && refusal.decision().reason() == Reason.ORIGIN_TIMEOUT
                        ? refusal
                        : null;
        for (Waiting.Want want = line.wants.peek(); want != null; want = line.wants.peek()) {
            OriginConnection shelved = shelved(key, want.route());
            if (want.abandoned().getAsBoolean()) {
                line.wants.remove().connection().setFailure(Refusal.hungUp());
            } else if (shelved != null) {
                line.wants.remove().connection().setSuccess(shelved);
            } else if (timeout != null) {
                line.wants.remove().connection().setFailure(timeout);
            } else if (line.mayDial()) {
                dial(key, line, line.wants.remove());
            } else {
                break;
            }
        }
        if (line.isOver()) {
            waiting.remove(key);
        }
    }

    private void dial(Key key, Waiting line, Waiting.Want want) {
        Route route = want.route();
        UpstreamProxy proxy = route.proxy();
        Protocol protocol = key.protocol();
        Promise<OriginConnection> connection = want.connection();
        line.dials++;
        // As a task of its own, so that the request that dialled has its stream before the line looks for room.
        connection.addListener(done -> loop.execute(() -> advance(key, line, done.cause())));
        Futures.then(
                proxy != null && protocol == Protocol.PLAIN ? dialer.dial(proxy) : dialer.dial(route),
                link -> {
                    if (protocol == Protocol.TLS || protocol == Protocol.TLS_HTTP1) {
                        secure(link, key, connection);
                    } else {
                        speak(link, key, protocol == Protocol.PLAIN_HTTP2, connection);
                    }
                    Holding.release(link.channel());
                },
                connection::tryFailure);
    }

    private void secure(Link link, Key key, Promise<OriginConnection> connection) {
        Channel channel = link.channel();
        SslHandler handler = tls.newHandler(channel.alloc(), key.authority(), key.protocol() == Protocol.TLS);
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
            } else {
                channel.close();
                connection.tryFailure(tlsFailure(key.authority(), handshake.cause()));
            }
        });
    }

    private void speak(Link link, Key key, boolean http2, Promise<OriginConnection> connection) {
        OriginConnection.Shelf shelf = new KeyedShelf(key);
        String scheme = key.protocol() == Protocol.TLS ? "https" : "http";
        connection.trySuccess(
                http2
                        ? new Http2Origin(link.channel(), link.address(), scheme, limits, shelf)
                        : new Http1Origin(link.channel(), link.address(), limits, shelf));
    }

    private static Refusal tlsFailure(Authority origin, Throwable cause) {
        if (cause instanceof SslHandshakeTimeoutException) {
            return Refusal.failed(Reason.ORIGIN_TIMEOUT, 504, "TLS with " + origin + " timed out (--connect-timeout)");
        }
        if (Throwables.getCausalChain(cause).stream().anyMatch(CertificateException.class::isInstance)) {
            return Refusal.failed(
                    Reason.ORIGIN_CERTIFICATE,
                    502,
                    "the certificate of " + origin + " is not trusted (see --upstream-ca): "
                            + Refusal.rootMessage(cause));
        }
        String why = cause instanceof NotSslRecordException ? "it does not speak TLS" : Refusal.rootMessage(cause);
        return Refusal.failed(Reason.ORIGIN_TLS_FAILED, 502, "TLS with " + origin + " failed: " + why);
    }

    /** The connection used last is taken first, so that spare ones grow old and close. */
    private final class KeyedShelf implements OriginConnection.Shelf {
        private final Key key;

        KeyedShelf(Key key) {
            this.key = key;
        }

        @Override
        public void put(OriginConnection connection) {
            shelves.computeIfAbsent(key, absent -> new ArrayDeque<>()).addFirst(connection);
        }

        @Override
        public void remove(OriginConnection connection) {
            Deque<OriginConnection> shelf = shelves.get(key);
            if (shelf != null && shelf.remove(connection) && shelf.isEmpty()) {
                shelves.remove(key);
            }
        }
    }
}

package dev.toolgate.proxy.origin;

import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import dev.toolgate.policy.Route;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.InboundBuffer;
import dev.toolgate.proxy.wire.Transport;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPromise;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoop;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.channel.unix.IntegerUnixChannelOption;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.proxy.HttpProxyHandler;
import io.netty.handler.proxy.ProxyConnectException;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToIntBiFunction;
import org.jspecify.annotations.Nullable;

/** Opens TCP connections from one event loop, directly or through the company proxy. */
public final class Dialer {
    private static final ChannelOption<Integer> SO_PRIORITY = new IntegerUnixChannelOption("SO_PRIORITY", 1, 12);

    private final EventLoop loop;
    private final Transport transport;
    private final Resolver resolver;
    private final @Nullable UpstreamProxy upstreamProxy;
    private final Duration timeout;
    private volatile StdioOrigins stdio = StdioOrigins.NONE;
    private final @Nullable ToIntBiFunction<InetAddress, InetAddress> tag;

    /** @param tag the socket priority for a caller and a target; null to set none */
    public Dialer(
            EventLoop loop,
            Transport transport,
            Resolver resolver,
            @Nullable UpstreamProxy upstreamProxy,
            Duration timeout,
            @Nullable ToIntBiFunction<InetAddress, InetAddress> tag) {
        this.tag = tag;
        this.upstreamProxy = upstreamProxy;
        this.loop = loop;
        this.transport = transport;
        this.resolver = resolver;
        this.timeout = timeout;
    }

    /** The company proxy that the route leads through, if any. */
    public @Nullable UpstreamProxy proxyOf(Route route) {
        return route.viaProxy() ? upstreamProxy : null;
    }

    public void serve(StdioOrigins servers) {
        stdio = servers;
    }

    /** A connection to a stdio server. It is only for requests that have been judged, and never for a tunnel. */
    Future<Link> dialStdio(InetAddress caller, Authority to) {
        DomainSocketAddress socket = stdio.find(caller, to);
        if (socket == null) {
            return noStdioServer(to);
        }
        Promise<Link> link = loop.newPromise();
        ChannelFuture connected = new Bootstrap()
                .group(loop)
                .channel(EpollDomainSocketChannel.class)
                .option(ChannelOption.ALLOW_HALF_CLOSURE, true)
                .option(ChannelOption.AUTO_CLOSE, false)
                .handler(new InboundBuffer())
                .connect(socket);
        connected.addListener(done -> {
            if (done.isSuccess()) {
                link.setSuccess(new Link(connected.channel(), InetAddress.getLoopbackAddress()));
            } else {
                link.setFailure(failure(to.toString(), done.cause()));
            }
        });
        return link;
    }

    private Future<Link> noStdioServer(Authority to) {
        return loop.newFailedFuture(RejectedException.failed(
                Reason.CONNECT_FAILED,
                502,
                "no stdio server is at " + to + "; run --mcp-config serves each at https://NAME" + Host.STDIO_SUFFIX
                        + "/mcp"));
    }

    /** A connection whose bytes reach the destination. */
    public Future<Link> dial(InetAddress caller, Route route) {
        if (route.isStdio()) {
            return noStdioServer(route.authority());
        }
        UpstreamProxy proxy = proxyOf(route);
        Promise<Link> link = loop.newPromise();
        if (proxy == null) {
            Authority to = route.authority();
            race(
                    route.addresses(),
                    to.toString(),
                    link,
                    address -> connect(new InetSocketAddress(address, to.port()), channel -> {
                        if (tag != null && !channel.config().setOption(SO_PRIORITY, tag.applyAsInt(caller, address))) {
                            throw new ChannelException("the connection cannot be tagged with its Pod");
                        }
                    }));
        } else {
            raceToProxy(proxy, link, socket -> tunnel(socket, proxy, route.authority()));
        }
        return link;
    }

    /** A connection to the company proxy itself, for plain HTTP: most refuse a tunnel to port 80. */
    Future<Link> dial(UpstreamProxy proxy) {
        Promise<Link> link = loop.newPromise();
        raceToProxy(proxy, link, socket -> connect(socket, channel -> {}));
        return link;
    }

    private void raceToProxy(
            UpstreamProxy proxy, Promise<Link> link, Function<InetSocketAddress, ChannelFuture> connect) {
        Futures.then(
                Futures.on(loop, resolver.addressesOf(proxy.authority().host())),
                addresses -> race(
                        addresses,
                        "the upstream proxy " + proxy,
                        link,
                        address -> connect.apply(
                                new InetSocketAddress(address, proxy.authority().port()))),
                link::tryFailure);
    }

    private void race(
            List<InetAddress> addresses,
            String whom,
            Promise<Link> link,
            Function<InetAddress, ChannelFuture> connect) {
        Future<Link> race = HappyEyeballs.run(loop, addresses, connect);
        race.addListener(done -> {
            if (race.isSuccess()) {
                link.setSuccess(race.getNow());
            } else {
                link.setFailure(failure(whom, race.cause()));
            }
        });
    }

    private ChannelFuture tunnel(InetSocketAddress socket, UpstreamProxy proxy, Authority to) {
        HttpHeaders headers = new DefaultHttpHeaders();
        if (proxy.authorization() != null) {
            headers.set(HttpHeaderNames.PROXY_AUTHORIZATION, proxy.authorization());
        }
        HttpProxyHandler handshake = new HttpProxyHandler(socket, headers);
        handshake.setConnectTimeoutMillis(timeout.toMillis());
        ChannelFuture connected = connect(
                InetSocketAddress.createUnresolved(to.host().text(), to.port()),
                channel -> channel.pipeline().addLast(handshake));
        ChannelPromise opened = connected.channel().newPromise();
        connected.addListener(tcp -> {
            if (tcp.isSuccess()) {
                // Later, so that bytes right behind the proxy's reply have reached the Holding.
                handshake.connectFuture().addListener(done -> loop.execute(() -> settle(opened, done)));
            } else {
                settle(opened, tcp);
            }
        });
        return opened;
    }

    private static void settle(ChannelPromise promise, Future<?> outcome) {
        if (outcome.isSuccess()) {
            promise.trySuccess();
        } else {
            promise.tryFailure(outcome.cause());
        }
    }

    private ChannelFuture connect(InetSocketAddress to, Consumer<Channel> prepare) {
        return new Bootstrap()
                .group(loop)
                .channelFactory(transport.sockets())
                .disableResolver()
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, (int) Math.min(timeout.toMillis(), Integer.MAX_VALUE))
                .option(ChannelOption.TCP_NODELAY, true)
                .option(ChannelOption.ALLOW_HALF_CLOSURE, true)
                // An origin may answer and close while it is still being written to. Its answer must be read.
                .option(ChannelOption.AUTO_CLOSE, false)
                .handler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        Transport.keepAlive(channel);
                        prepare.accept(channel);
                        channel.pipeline().addLast(new InboundBuffer());
                    }
                })
                .connect(to);
    }

    private static RejectedException failure(String whom, Throwable cause) {
        String message = RejectedException.rootMessage(cause);
        if (cause instanceof ConnectTimeoutException
                || (cause instanceof ProxyConnectException && message.endsWith("timeout"))) {
            return RejectedException.failed(
                    Reason.ORIGIN_TIMEOUT, 504, "connecting to " + whom + " timed out (--connect-timeout)");
        }
        return RejectedException.failed(Reason.CONNECT_FAILED, 502, "could not connect to " + whom + ": " + message);
    }
}

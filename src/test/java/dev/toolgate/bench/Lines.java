package dev.toolgate.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2MultiplexHandler;
import io.netty.handler.codec.http2.Http2StreamChannelBootstrap;
import io.netty.handler.codec.http2.Http2StreamFrameToHttpObjectCodec;
import io.netty.handler.proxy.HttpProxyHandler;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.OpenSslSessionContext;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLException;

/** Opens connections to one contender, and makes calls on them. Every reply is checked. */
final class Lines {
    private final EventLoop loop;
    private final Contender contender;
    private final Scenario scenario;
    private final int originPort;
    private final SslContext tls;
    private final ByteBuf body;

    Lines(EventLoop loop, Contender contender, Scenario scenario, int originPort) throws SSLException {
        this.loop = loop;
        this.contender = contender;
        this.scenario = scenario;
        this.originPort = originPort;
        body = Unpooled.unreleasableBuffer(Unpooled.directBuffer().writeBytes(scenario.body()));
        // Each contender shows another certificate, and verifying them would only slow the load down.
        tls = SslContextBuilder.forClient()
                .trustManager(InsecureTrustManagerFactory.INSTANCE)
                .endpointIdentificationAlgorithm(null)
                .applicationProtocolConfig(new ApplicationProtocolConfig(
                        ApplicationProtocolConfig.Protocol.ALPN,
                        ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
                        ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
                        scenario == Scenario.HTTP2 ? List.of("h2", "http/1.1") : List.of("http/1.1")))
                .build();
        ((OpenSslSessionContext) tls.sessionContext()).setSessionCacheEnabled(false);
    }

    CompletableFuture<Channel> open() {
        CompletableFuture<Channel> opened = new CompletableFuture<>();
        new Bootstrap()
                .group(loop)
                .channel(EpollSocketChannel.class)
                .disableResolver()
                .option(ChannelOption.TCP_NODELAY, true)
                .handler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        prepare(channel, opened);
                    }
                })
                .connect(
                        contender.forward()
                                ? InetSocketAddress.createUnresolved(scenario.host(), originPort)
                                : contender.address(scenario));
        return opened;
    }

    private void prepare(Channel channel, CompletableFuture<Channel> opened) {
        if (contender.forward()) {
            channel.pipeline().addLast(new HttpProxyHandler(contender.address(scenario)));
        }
        SslHandler handshake = tls.newHandler(channel.alloc(), scenario.host(), originPort);
        channel.pipeline().addLast(handshake);
        if (scenario == Scenario.HTTP2) {
            channel.pipeline()
                    .addLast(
                            Http2FrameCodecBuilder.forClient().build(),
                            new Http2MultiplexHandler(new ChannelInboundHandlerAdapter()));
        } else {
            channel.pipeline().addLast(new HttpClientCodec(), new HttpObjectAggregator(4096), new Checker());
        }
        handshake.handshakeFuture().addListener(done -> {
            if (done.isSuccess()) {
                opened.complete(channel);
            } else {
                opened.completeExceptionally(done.cause());
            }
        });
    }

    CompletableFuture<Void> call(Channel connection) {
        Channel channel = connection;
        if (scenario == Scenario.HTTP2) {
            channel = new Http2StreamChannelBootstrap(connection).open().getNow();
            channel.pipeline()
                    .addLast(
                            new Http2StreamFrameToHttpObjectCodec(false),
                            new HttpObjectAggregator(4096),
                            new Checker());
        }
        FullHttpRequest request =
                new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.POST, "/mcp", body.duplicate());
        request.headers()
                .set("host", scenario.host() + ":" + originPort)
                .set("content-type", "application/json")
                .set("accept", "application/json, text/event-stream")
                .set("mcp-protocol-version", "2025-11-25")
                .setInt("content-length", body.readableBytes());
        CompletableFuture<Void> checked = new CompletableFuture<>();
        channel.pipeline().get(Checker.class).checked = checked;
        channel.writeAndFlush(request);
        return checked;
    }

    private final class Checker extends SimpleChannelInboundHandler<FullHttpResponse> {
        CompletableFuture<Void> checked = new CompletableFuture<>();

        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpResponse reply) {
            String got = reply.status().code() + " " + reply.content().toString(UTF_8);
            if (got.equals(scenario == Scenario.DENIED ? "403 tool not allowed" : "200 " + Scenario.REPLY)) {
                checked.complete(null);
            } else {
                checked.completeExceptionally(new IOException(contender.name() + " answered " + got));
            }
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            if (!checked.isDone()) {
                checked.completeExceptionally(new IOException(contender.name() + " closed the connection"));
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            checked.completeExceptionally(cause);
        }
    }
}

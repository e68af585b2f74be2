package dev.toolgate.stage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.http2.DefaultHttp2DataFrame;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.DefaultHttp2HeadersFrame;
import io.netty.handler.codec.http2.DefaultHttp2SettingsFrame;
import io.netty.handler.codec.http2.DefaultHttp2WindowUpdateFrame;
import io.netty.handler.codec.http2.Http2DataFrame;
import io.netty.handler.codec.http2.Http2Frame;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2GoAwayFrame;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2HeadersFrame;
import io.netty.handler.codec.http2.Http2MultiplexHandler;
import io.netty.handler.codec.http2.Http2ResetFrame;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2StreamChannelBootstrap;
import io.netty.handler.proxy.HttpProxyHandler;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.util.ReferenceCountUtil;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;

/** Either end of HTTP/2 on loopback, for saying and seeing exact frames. */
public final class Http2Peer implements Closeable {
    private final EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    private final BlockingQueue<Frames> accepted = new LinkedBlockingQueue<>();
    private final Frames connection = new Frames();
    private Channel channel;

    /** An origin that speaks only HTTP/2. */
    public static Http2Peer origin(boolean tls) throws IOException {
        SslContext context = alpn(SslContextBuilder.forServer(Stage.ORIGIN_LEAF.key(), Stage.ORIGIN_LEAF.chain()));
        Http2Peer peer = new Http2Peer();
        peer.channel = new ServerBootstrap()
                .group(peer.loop)
                .channel(NioServerSocketChannel.class)
                .childHandler(initializer(socket -> {
                    if (tls) {
                        socket.pipeline().addLast(context.newHandler(socket.alloc()));
                    }
                    socket.pipeline()
                            .addLast(
                                    Http2FrameCodecBuilder.forServer()
                                            .gracefulShutdownTimeoutMillis(0)
                                            .build(),
                                    new Http2MultiplexHandler(
                                            initializer(stream -> peer.accepted.add(new Frames().on(stream)))),
                                    new Frames());
                }))
                .bind(Stage.LOOPBACK, 0)
                .syncUninterruptibly()
                .channel();
        return peer;
    }

    /** A client that offers only HTTP/2, in a tunnel to the MCP host. */
    public static Http2Peer caller(Stage stage, int port, boolean tls) throws IOException {
        SslContext context = alpn(
                SslContextBuilder.forClient().trustManager(stage.gatewayCa().toFile()));
        Http2Peer peer = new Http2Peer();
        HttpProxyHandler tunnel = new HttpProxyHandler(stage.server().proxyAddress());
        peer.channel = new Bootstrap()
                .group(peer.loop)
                .channel(NioSocketChannel.class)
                .disableResolver()
                .handler(tunnel)
                .connect(InetSocketAddress.createUnresolved(Stage.MCP, port))
                .syncUninterruptibly()
                .channel();
        tunnel.connectFuture().syncUninterruptibly();
        peer.loop
                .submit(() -> {
                    if (tls) {
                        peer.channel.pipeline().addLast(context.newHandler(peer.channel.alloc(), Stage.MCP, port));
                    }
                    peer.channel
                            .pipeline()
                            .addLast(
                                    Http2FrameCodecBuilder.forClient()
                                            .gracefulShutdownTimeoutMillis(0)
                                            .build(),
                                    new Http2MultiplexHandler(new ChannelInboundHandlerAdapter()),
                                    peer.connection);
                    peer.channel.writeAndFlush(new DefaultHttp2WindowUpdateFrame(1 << 30));
                })
                .syncUninterruptibly();
        return peer;
    }

    public static Http2Headers request(String method, String path) {
        return new DefaultHttp2Headers(false)
                .method(method)
                .scheme("https")
                .authority(Stage.MCP)
                .path(path)
                .add("mcp-protocol-version", "2025-11-25");
    }

    public static Http2Headers status(int code) {
        return new DefaultHttp2Headers().status(Integer.toString(code));
    }

    public int port() {
        return ((InetSocketAddress) channel.localAddress()).getPort();
    }

    public Frames open() {
        return new Frames()
                .on(new Http2StreamChannelBootstrap(channel)
                        .open()
                        .syncUninterruptibly()
                        .getNow());
    }

    /** Gives later streams no window, so that none of them can be sent any data. */
    public Http2Peer withoutWindows() {
        channel.writeAndFlush(new DefaultHttp2SettingsFrame(new Http2Settings().initialWindowSize(0)))
                .syncUninterruptibly();
        return this;
    }

    public Frames accept() throws InterruptedException {
        return requireNonNull(accepted.poll(20, TimeUnit.SECONDS), "no stream came");
    }

    public boolean acceptedNothing() {
        return accepted.isEmpty();
    }

    /** What a caller's connection itself receives. */
    public Frames connection() {
        return connection;
    }

    @Override
    public void close() {
        loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).syncUninterruptibly();
    }

    private static SslContext alpn(SslContextBuilder builder) throws SSLException {
        return builder.sslProvider(SslProvider.JDK)
                .applicationProtocolConfig(new ApplicationProtocolConfig(
                        ApplicationProtocolConfig.Protocol.ALPN,
                        ApplicationProtocolConfig.SelectorFailureBehavior.FATAL_ALERT,
                        ApplicationProtocolConfig.SelectedListenerFailureBehavior.FATAL_ALERT,
                        "h2"))
                .build();
    }

    private static ChannelInitializer<Channel> initializer(Consumer<Channel> setUp) {
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                setUp.accept(channel);
            }
        };
    }

    /** The frames of one stream or connection, with data copied out of Netty's buffers. */
    public static final class Frames extends ChannelInboundHandlerAdapter {
        private record Data(String text, boolean end) {}

        private final BlockingQueue<Object> frames = new LinkedBlockingQueue<>();
        private Channel stream;

        private Frames on(Channel stream) {
            this.stream = stream;
            stream.pipeline().addLast(this);
            return this;
        }

        public Channel channel() {
            return stream;
        }

        public Frames send(Http2Headers headers, boolean end) {
            return send(new DefaultHttp2HeadersFrame(headers, end));
        }

        public Frames send(String data, boolean end) {
            return send(new DefaultHttp2DataFrame(Unpooled.copiedBuffer(data, ISO_8859_1), end));
        }

        public Frames send(Http2Frame frame) {
            stream.writeAndFlush(frame);
            return this;
        }

        public <T> T next(Class<T> type) throws InterruptedException {
            Object frame = frames.poll(20, TimeUnit.SECONDS);
            assertThat(frame).isInstanceOf(type);
            return type.cast(frame);
        }

        /** The next block of headers, as text. */
        public Map<String, String> headers() throws InterruptedException {
            Map<String, String> headers = new HashMap<>();
            next(Http2HeadersFrame.class)
                    .headers()
                    .forEach(header -> headers.put(
                            header.getKey().toString(), header.getValue().toString()));
            return headers;
        }

        public String data() throws InterruptedException {
            return next(Data.class).text();
        }

        /** All data up to the end of the stream. */
        public String body() throws InterruptedException {
            StringBuilder body = new StringBuilder();
            Data data;
            do {
                data = next(Data.class);
                body.append(data.text());
            } while (!data.end());
            return body.toString();
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object frame) {
            if (frame instanceof Http2DataFrame data) {
                frames.add(new Data(data.content().toString(ISO_8859_1), data.isEndStream()));
            } else if (frame instanceof Http2HeadersFrame
                    || frame instanceof Http2ResetFrame
                    || frame instanceof Http2GoAwayFrame) {
                frames.add(frame);
            }
            ReferenceCountUtil.release(frame);
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            channelRead(context, event);
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            frames.add(cause);
        }
    }
}

package dev.toolgate.measure;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http2.DefaultHttp2WindowUpdateFrame;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2MultiplexHandler;
import io.netty.handler.codec.http2.Http2StreamChannelBootstrap;
import io.netty.handler.codec.http2.Http2StreamFrameToHttpObjectCodec;
import io.netty.handler.proxy.HttpProxyHandler;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.SslContext;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.Future;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** A caller's connection through the gateway. Its methods block, but an idle one takes no thread. */
final class Connection implements Closeable {
    static final EventLoopGroup LOOPS = loops(2);

    /** For the bystander and its origin, so that they wait for the gateway and not for the load's own threads. */
    static final EventLoopGroup QUIET_LOOP = loops(1);

    static final int PATIENCE_SECONDS = 30;

    final Way way;
    private final Channel channel;
    private final Exchange onlyExchange;

    /** @param tls not used by a plain way */
    Connection(EventLoopGroup loops, InetAddress source, InetSocketAddress proxy, Way way, int port, SslContext tls)
            throws IOException {
        this.way = way;
        HttpProxyHandler tunnel = new HttpProxyHandler(proxy);
        ChannelFuture connected = new Bootstrap()
                .group(loops)
                .channel(NioSocketChannel.class)
                .disableResolver()
                // Small, so that what a caller leaves unread waits in the gateway rather than in the kernel.
                .option(ChannelOption.SO_RCVBUF, 128 * 1024)
                .handler(initializer(opened -> opened.pipeline().addLast(tunnel)))
                .connect(InetSocketAddress.createUnresolved(way.host(), port), new InetSocketAddress(source, 0));
        channel = connected.channel();
        onlyExchange = new Exchange(way.host());
        try {
            finish(connected);
            finish(tunnel.connectFuture());
            finish(channel.eventLoop().submit(() -> speak(tls, port)));
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    private static EventLoopGroup loops(int threads) {
        return new MultiThreadIoEventLoopGroup(
                threads, new DefaultThreadFactory("measure", true), NioIoHandler.newFactory());
    }

    private void speak(SslContext tls, int port) {
        if (way != Way.PLAIN) {
            channel.pipeline().addLast(tls.newHandler(channel.alloc(), way.host(), port));
        }
        if (way.http2) {
            speakHttp2(channel, Http2FrameCodecBuilder.forClient(), Channel::close);
        } else {
            channel.pipeline().addLast(new HttpClientCodec(), onlyExchange);
        }
    }

    /** A new stream in HTTP/2; in HTTP/1.1, the connection itself. */
    Exchange exchange() throws IOException {
        if (!way.http2) {
            return onlyExchange;
        }
        Exchange exchange = new Exchange(way.host());
        finish(new Http2StreamChannelBootstrap(channel)
                .handler(initializer(
                        stream -> stream.pipeline().addLast(new Http2StreamFrameToHttpObjectCodec(false), exchange)))
                .open());
        return exchange;
    }

    /** Sends bytes that need not be HTTP. */
    void say(String bytes) throws IOException {
        finish(channel.writeAndFlush(Unpooled.copiedBuffer(bytes, ISO_8859_1)));
    }

    /** Hangs up as a killed process does, with no word in TLS or HTTP/2. */
    void drop(boolean reset) {
        channel.eventLoop().execute(() -> {
            if (channel.isActive()) {
                channel.config().setOption(ChannelOption.SO_LINGER, reset ? 0 : -1);
                channel.pipeline().firstContext().close();
            }
        });
    }

    @Override
    public void close() {
        drop(true);
    }

    static void finish(Future<?> step) throws IOException {
        if (!step.awaitUninterruptibly(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
            throw new SocketTimeoutException("no progress for " + PATIENCE_SECONDS + " seconds");
        }
        if (!step.isSuccess()) {
            throw new IOException(step.cause());
        }
    }

    static void speakHttp2(Channel channel, Http2FrameCodecBuilder codec, Consumer<Channel> onStream) {
        codec.decoderEnforceMaxRstFramesPerWindow(0, 0).encoderEnforceMaxRstFramesPerWindow(0, 0);
        channel.pipeline()
                .addLast(codec.build(), new Http2MultiplexHandler(initializer(onStream)))
                .addLast(new ChannelInboundHandlerAdapter() {
                    @Override
                    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
                        if (Http2CodecUtil.getEmbeddedHttp2Exception(cause) == null) {
                            context.close();
                        }
                    }
                });
        channel.eventLoop().execute(() -> channel.writeAndFlush(new DefaultHttp2WindowUpdateFrame(1 << 30)));
    }

    static ApplicationProtocolConfig alpn(boolean http2) {
        return new ApplicationProtocolConfig(
                ApplicationProtocolConfig.Protocol.ALPN,
                ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
                ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
                http2 ? "h2" : "http/1.1");
    }

    static ChannelHandler initializer(Consumer<Channel> setUp) {
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                setUp.accept(channel);
            }
        };
    }
}

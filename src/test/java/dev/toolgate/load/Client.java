package dev.toolgate.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import dev.toolgate.stage.Stage;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2StreamChannel;
import io.netty.handler.codec.http2.Http2StreamChannelBootstrap;
import io.netty.handler.codec.http2.Http2StreamFrameToHttpObjectCodec;
import io.netty.handler.proxy.HttpProxyHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.concurrent.CompletableFuture;

/**
 * Opens connections to one origin through one proxy.
 *
 * @param forward whether to send CONNECT, rather than treat the proxy as the origin
 * @param tls null for plain HTTP
 */
record Client(
        EventLoopGroup loops, int proxyPort, boolean forward, String host, int port, SslContext tls, boolean http2) {
    /**
     * Completes once CONNECT is answered. The TLS handshake may still be under way, and writes wait for it.
     *
     * @param source the address to call from, or null for any
     * @param http1Handlers get the replies in HTTP/1.1; in HTTP/2, each {@link #openStream} has its own
     */
    CompletableFuture<Channel> connect(InetSocketAddress source, ChannelHandler... http1Handlers) {
        InetSocketAddress proxy = new InetSocketAddress(Stage.LOOPBACK, proxyPort);
        HttpProxyHandler tunnel = new HttpProxyHandler(proxy);
        ChannelFuture connected = new Bootstrap()
                .group(loops)
                .channel(EpollSocketChannel.class)
                .disableResolver()
                // Small, so that what a caller leaves unread waits in the gateway rather than in the kernel.
                .option(ChannelOption.SO_RCVBUF, 128 * 1024)
                .handler(Pipelines.initializer(channel -> {
                    if (forward) {
                        channel.pipeline().addLast(tunnel);
                    }
                }))
                .connect(forward ? InetSocketAddress.createUnresolved(host, port) : proxy, source);
        return completion(connected)
                .thenCompose(done -> completion(forward ? tunnel.connectFuture() : connected))
                .thenApplyAsync(
                        done -> addProtocols(connected.channel(), http1Handlers),
                        connected.channel().eventLoop());
    }

    private Channel addProtocols(Channel channel, ChannelHandler... http1Handlers) {
        if (tls != null) {
            channel.pipeline().addLast(tls.newHandler(channel.alloc(), host, port));
        }
        if (http2) {
            Pipelines.addHttp2(channel, Http2FrameCodecBuilder.forClient(), Channel::close);
        } else {
            channel.pipeline().addLast(new HttpClientCodec()).addLast(http1Handlers);
        }
        return channel;
    }

    /** Opens an HTTP/2 stream whose handlers see the same objects as in HTTP/1.1. */
    static Future<Http2StreamChannel> openStream(Channel connection, ChannelHandler... handlers) {
        return new Http2StreamChannelBootstrap(connection)
                .handler(Pipelines.initializer(stream -> stream.pipeline()
                        .addLast(new Http2StreamFrameToHttpObjectCodec(false))
                        .addLast(handlers)))
                .open();
    }

    static CompletableFuture<Void> completion(Future<?> step) {
        CompletableFuture<Void> completion = new CompletableFuture<>();
        step.addListener(done -> {
            if (done.isSuccess()) {
                completion.complete(null);
            } else {
                completion.completeExceptionally(done.cause());
            }
        });
        return completion;
    }

    /** Reads a status page on loopback, with no proxy. */
    static String get(int port, String path) throws IOException {
        return Resources.toString(URI.create("http://127.0.0.1:" + port + path).toURL(), UTF_8);
    }
}

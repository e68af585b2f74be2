package dev.toolgate.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.toolgate.stage.Stage;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2StreamFrameToHttpObjectCodec;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The origin's listeners. Its threads do not grow with its connections, so it can hold thousands. */
final class OriginServer implements AutoCloseable {
    enum Protocol {
        PLAIN,
        HTTP1,
        HTTP2
    }

    @SuppressWarnings("ArrayRecordComponent") // never compared
    record FixedReply(String type, String coding, byte[] body) {}

    /** The {@code X-Call} of every request whose head has arrived. */
    final Set<String> arrivals = ConcurrentHashMap.newKeySet();

    final ChannelGroup eventStreams = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE);

    /** What to answer, by path. */
    final Map<String, FixedReply> replies = new ConcurrentHashMap<>();

    final EventLoopGroup loops;

    private final ChannelGroup listeners = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE);
    private final ChannelGroup connections = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE);
    private final Map<Protocol, Integer> ports = new ConcurrentHashMap<>();

    OriginServer(EventLoopGroup loops) throws IOException {
        this.loops = loops;
        open();
    }

    int port(Protocol protocol) {
        return ports.get(protocol);
    }

    /** Listens again, on the same ports. */
    void open() throws IOException {
        for (Protocol protocol : Protocol.values()) {
            SslContext tls = SslContextBuilder.forServer(Stage.ORIGIN_LEAF.key(), Stage.ORIGIN_LEAF.chain())
                    .applicationProtocolConfig(Pipelines.alpn(protocol == Protocol.HTTP2))
                    .build();
            Channel listener = new ServerBootstrap()
                    .group(loops)
                    .channel(EpollServerSocketChannel.class)
                    .childHandler(Pipelines.initializer(channel -> accept(channel, protocol, tls)))
                    .bind(Stage.LOOPBACK, ports.getOrDefault(protocol, 0))
                    .syncUninterruptibly()
                    .channel();
            listeners.add(listener);
            ports.put(protocol, ((InetSocketAddress) listener.localAddress()).getPort());
        }
    }

    private void accept(Channel channel, Protocol protocol, SslContext tls) {
        connections.add(channel);
        if (protocol != Protocol.PLAIN) {
            channel.pipeline().addLast(tls.newHandler(channel.alloc()));
        }
        if (protocol == Protocol.HTTP2) {
            Pipelines.addHttp2(
                    channel,
                    Http2FrameCodecBuilder.forServer()
                            .initialSettings(new Http2Settings()
                                    .maxHeaderListSize(Payload.MIB)
                                    .maxConcurrentStreams(1000)),
                    stream -> stream.pipeline()
                            .addLast(new Http2StreamFrameToHttpObjectCodec(true), new OriginHandler(this)));
        } else {
            channel.pipeline()
                    .addLast(new HttpServerCodec(Payload.MIB, Payload.MIB, Payload.MIB), new OriginHandler(this));
        }
    }

    /** Sends one event down every open stream. */
    void broadcast(String event) {
        eventStreams.writeAndFlush(new DefaultHttpContent(Unpooled.copiedBuffer(event, UTF_8)));
    }

    /** Stops listening and closes every connection, as a crash would. */
    @Override
    public void close() {
        listeners.close().awaitUninterruptibly();
        hangUp();
    }

    /** Closes every connection, but goes on listening. */
    void hangUp() {
        connections.close().awaitUninterruptibly();
    }
}

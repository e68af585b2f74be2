package dev.toolgate.load;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.handler.codec.http2.DefaultHttp2WindowUpdateFrame;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2MultiplexHandler;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.List;
import java.util.function.Consumer;

/** The Netty set-up that {@link Client} and {@link OriginServer} share. */
final class Pipelines {
    private Pipelines() {}

    static EventLoopGroup loops(int threads) {
        return new MultiThreadIoEventLoopGroup(
                threads, new DefaultThreadFactory("load", true), EpollIoHandler.newFactory());
    }

    static void addHttp2(Channel channel, Http2FrameCodecBuilder codec, Consumer<Channel> onStream) {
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

    /** Offers HTTP/1.1 beside HTTP/2, as mitmproxy repeats the offer to an origin that has only HTTP/1.1. */
    static ApplicationProtocolConfig alpn(boolean http2) {
        return new ApplicationProtocolConfig(
                ApplicationProtocolConfig.Protocol.ALPN,
                ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
                ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
                http2 ? List.of("h2", "http/1.1") : List.of("http/1.1"));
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

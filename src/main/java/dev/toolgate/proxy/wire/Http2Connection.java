package dev.toolgate.proxy.wire;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http2.DefaultHttp2GoAwayFrame;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2ConnectionAdapter;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2FrameCodec;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2MultiplexHandler;
import io.netty.util.ReferenceCountUtil;
import java.time.Duration;

/** The life of an HTTP/2 connection, on either side: it ends when it has been idle, or is retired and empty. */
abstract class Http2Connection extends ChannelInboundHandlerAdapter {
    final Channel channel;
    final Http2FrameCodec codec;
    private final Deadline deadline;
    private final Duration maxIdle;
    private boolean retired;

    Http2Connection(Channel channel, Http2FrameCodecBuilder builder, Duration maxIdle) {
        this.channel = channel;
        this.codec = builder.decoupleCloseAndGoAway(true).build();
        this.deadline = new Deadline(channel.eventLoop());
        this.maxIdle = maxIdle;
    }

    final void start(ChannelHandler peersStreams) {
        codec.connection().addListener(new Http2ConnectionAdapter() {
            @Override
            public void onStreamClosed(io.netty.handler.codec.http2.Http2Stream stream) {
                awaitIdle();
            }
        });
        channel.pipeline().addLast(codec, new Http2MultiplexHandler(peersStreams), this);
        Http2Stream.widenWindow(channel);
        awaitIdle();
    }

    /** Takes no new streams, and closes once the open ones have ended. */
    void retire() {
        if (!retired && channel.isActive()) {
            retired = true;
            channel.writeAndFlush(new DefaultHttp2GoAwayFrame(Http2Error.NO_ERROR));
        }
        awaitIdle();
    }

    private void awaitIdle() {
        if (channel.isActive() && isIdle()) {
            deadline.set(retired ? Duration.ZERO : maxIdle, this::idled);
        }
    }

    private void idled() {
        if (isIdle() && retired) {
            Channels.closeGently(channel, maxIdle);
        } else if (isIdle()) {
            retire();
        }
    }

    private boolean isIdle() {
        return codec.connection().numActiveStreams() == 0;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ReferenceCountUtil.release(message);
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event == Signal.DRAIN) {
            retire();
        } else if (Channels.endsInput(event)) {
            channel.close();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        deadline.cancel();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        // The codec answers a fault of the protocol itself, with GOAWAY or a reset.
        if (Http2CodecUtil.getEmbeddedHttp2Exception(cause) == null) {
            channel.close();
        }
    }
}

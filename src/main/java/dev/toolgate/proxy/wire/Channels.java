package dev.toolgate.proxy.wire;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.http2.Http2StreamChannel;
import io.netty.handler.ssl.SslCloseCompletionEvent;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.ReferenceCountUtil;
import java.time.Duration;

/** Ways for a connection to end without losing what was written to it. */
public final class Channels {
    /** How long a peer may go on sending after the last answer. */
    static final Duration LINGER = Duration.ofSeconds(5);

    private Channels() {}

    /** Whether a pipeline event says that the peer will send no more. */
    public static boolean endsInput(Object event) {
        return event instanceof ChannelInputShutdownEvent
                || (event instanceof SslCloseCompletionEvent closure && closure.isSuccess());
    }

    /** An HTTP/2 stream's own flush is put off while its connection reads, and is lost unless that stream is read. */
    public static void flush(Channel channel) {
        (channel instanceof Http2StreamChannel ? channel.parent() : channel).flush();
    }

    /** Completes once everything written so far has reached the socket, or cannot. */
    public static ChannelFuture flushed(Channel channel) {
        return channel.writeAndFlush(Unpooled.EMPTY_BUFFER);
    }

    /**
     * For data whose only end mark is the end of the connection. Until {@link #markComplete} or {@link #endOutput},
     * any close is a reset, even the one at the death of the process, so that a part is never taken for the whole.
     */
    public static void markIncomplete(Channel channel) {
        if (channel.isActive()) {
            channel.config().setOption(ChannelOption.SO_LINGER, 0);
            channel.pipeline().addLast(new Incomplete());
        }
    }

    public static boolean isIncomplete(Channel channel) {
        return channel.pipeline().get(Incomplete.class) != null;
    }

    static void markComplete(Channel channel) {
        if (channel.isActive() && isIncomplete(channel)) {
            channel.pipeline().remove(Incomplete.class);
            channel.config().setOption(ChannelOption.SO_LINGER, -1);
        }
    }

    /** Tells the peer that nothing more will be sent, after what has been written. */
    public static void endOutput(Channel channel) {
        flushed(channel).addListener(written -> {
            markComplete(channel);
            SslHandler tls = channel.pipeline().get(SslHandler.class);
            ChannelFuture notified = tls == null ? channel.newSucceededFuture() : tls.closeOutbound();
            notified.addListener(sent -> ((DuplexChannel) channel).shutdownOutput());
        });
    }

    /**
     * Closes once the peer has had what was written. Until then its input is read and dropped, because closing
     * a socket with unread input resets it, and the peer would lose the answer.
     */
    public static void closeGently(Channel channel, Duration patience) {
        if (!channel.isActive() || channel.pipeline().get(Lingering.class) != null) {
            return;
        }
        Deadline deadline = new Deadline(channel.eventLoop());
        deadline.set(patience, channel::close);
        channel.closeFuture().addListener(closed -> deadline.cancel());
        channel.pipeline().addFirst(new Lingering());
        channel.config().setAutoRead(true);
        flushed(channel).addListener(written -> {
            if (!written.isSuccess() || ((DuplexChannel) channel).isInputShutdown() || isIncomplete(channel)) {
                channel.close();
            } else {
                deadline.set(LINGER, channel::close);
                endOutput(channel);
            }
        });
    }

    /** Closes the socket underneath TLS, whose {@code close_notify} would vouch for the data. */
    private static final class Incomplete extends ChannelOutboundHandlerAdapter {
        @Override
        public void close(ChannelHandlerContext context, ChannelPromise promise) {
            context.pipeline().firstContext().close(promise);
        }
    }

    private static final class Lingering extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            ReferenceCountUtil.release(message);
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            if (endsInput(event)) {
                flushed(context.channel()).addListener(ChannelFutureListener.CLOSE);
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close();
        }
    }
}

package dev.toolgate.proxy.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayDeque;
import java.util.Queue;

/** Keeps what a connection says while the gateway works out who should hear it. */
public final class InboundBuffer extends ChannelInboundHandlerAdapter {
    private final Queue<Object> held = new ArrayDeque<>(2);
    private boolean inputEnded;
    private Runnable onArrival = () -> {};
    private Runnable onEnd = () -> {};

    /** Passes what was held, and all that follows, to the handlers that have been added behind it. */
    public static void release(Channel channel) {
        ChannelHandlerContext context = channel.pipeline().context(InboundBuffer.class);
        if (context == null) {
            return; // closed in the meantime
        }
        InboundBuffer buffer = (InboundBuffer) context.handler();
        channel.pipeline().remove(buffer);
        channel.config().setAutoRead(true);
        for (Object message = buffer.held.poll(); message != null; message = buffer.held.poll()) {
            context.fireChannelRead(message);
        }
        context.fireChannelReadComplete();
        if (buffer.inputEnded) {
            context.fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
        }
    }

    /** Runs the action if the channel's input ends before it is released, or now if it has. */
    public static void onEnd(Channel channel, Runnable action) {
        InboundBuffer buffer = channel.pipeline().get(InboundBuffer.class);
        if (buffer == null || buffer.inputEnded) {
            action.run();
        } else {
            buffer.onEnd = action;
            // The JDK's sockets notice an end only by reading. Later, as the read under way would undo the request.
            channel.eventLoop().execute(channel::read);
        }
    }

    /** Runs the action once, when bytes or the end of input first arrive, or now if they have. */
    public void onArrival(Runnable action) {
        onArrival = action;
        if (hasBytes() || inputEnded) {
            arrived();
        }
    }

    /** The first bytes held, without taking them. It stays the holder's to release. */
    public ByteBuf peek() {
        return held.peek() instanceof ByteBuf first ? first : Unpooled.EMPTY_BUFFER;
    }

    public boolean hasBytes() {
        return !held.isEmpty();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        held.add(message);
        context.channel().config().setAutoRead(false);
        arrived();
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (Channels.endsInput(event)) {
            ended();
        } else {
            context.fireUserEventTriggered(event);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        held.forEach(ReferenceCountUtil::release);
        held.clear();
        ended();
        context.fireChannelInactive();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        context.close();
    }

    private void ended() {
        inputEnded = true;
        arrived();
        onEnd.run();
    }

    private void arrived() {
        Runnable action = onArrival;
        onArrival = () -> {};
        action.run();
    }
}

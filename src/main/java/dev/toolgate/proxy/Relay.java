package dev.toolgate.proxy;

import dev.toolgate.policy.Decision;
import dev.toolgate.proxy.origin.Route;
import dev.toolgate.proxy.wire.Channels;
import dev.toolgate.proxy.wire.Holding;
import dev.toolgate.proxy.wire.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelOutputShutdownEvent;

/** Passes bytes both ways untouched, half-closes included, for as long as the policy still allows it. */
final class Relay {
    private final Caller caller;
    private final Channel origin;
    private final Trace trace;

    private Relay(Caller caller, Channel origin, Trace trace) {
        this.caller = caller;
        this.origin = origin;
        this.trace = trace;
    }

    /** Joins two channels whose input waits in a {@link Holding}, and lets it flow. */
    static void start(Caller caller, Channel origin, Trace trace, Route route, Revocations.Objection objection) {
        join(caller, origin, trace, route, objection);
        Holding.release(caller.channel());
    }

    /** As {@link #start}, but the caller's bytes go on waiting. */
    static void join(Caller caller, Channel origin, Trace trace, Route route, Revocations.Objection objection) {
        Channel near = caller.channel();
        if (!near.isActive() || !origin.isActive()) {
            near.close();
            origin.close();
            return;
        }
        Relay relay = new Relay(caller, origin, trace);
        Flow up = new Flow(near, 0, origin, caller.quota(), relay::overflowed);
        Flow down = new Flow(origin, 0, near, caller.quota(), relay::overflowed);
        near.pipeline().addLast(relay.new End(origin, up, down));
        origin.pipeline().addLast(relay.new End(near, down, up));
        caller.watch(Revocations.check(caller, route, trace, objection, relay::cut));
        Holding.release(origin);
    }

    private void overflowed(Refusal refusal) {
        cut(refusal.decision());
    }

    private void cut(Decision why) {
        if (caller.channel().isActive()) {
            trace.recordCut(why);
        }
        caller.channel().close();
        origin.close();
    }

    private final class End extends ChannelInboundHandlerAdapter {
        private final Channel peer;
        private final Flow outward;
        private final Flow inward;
        private boolean inputEnded;
        private boolean outputEnded;

        End(Channel peer, Flow outward, Flow inward) {
            this.peer = peer;
            this.outward = outward;
            this.inward = inward;
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            int bytes = ((ByteBuf) message).readableBytes();
            if (peer.equals(origin)) {
                caller.backlog().cameOut(bytes);
            }
            outward.wrote(bytes, peer.write(message));
        }

        @Override
        public void channelReadComplete(ChannelHandlerContext context) {
            outward.flush();
        }

        @Override
        public void channelWritabilityChanged(ChannelHandlerContext context) {
            inward.sinkWritabilityChanged();
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            if (Channels.endsInput(event) && !inputEnded) {
                inputEnded = true;
                Channels.endOutput(peer);
            }
            outputEnded |= event instanceof ChannelOutputShutdownEvent;
            if (inputEnded && outputEnded) {
                context.close();
            }
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            Channels.closeGently(peer, caller.loop().limits().idleTimeout());
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close();
        }
    }
}

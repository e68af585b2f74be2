package dev.toolgate.proxy.client;

import dev.toolgate.enforce.DecisionRecorder;
import dev.toolgate.enforce.Permit;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.policy.Message;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.proxy.limit.Backpressure;
import dev.toolgate.proxy.wire.Channels;
import dev.toolgate.proxy.wire.InboundBuffer;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelOutputShutdownEvent;

/** Passes bytes both ways untouched, half-closes and resets included, for as long as the policy still allows it. */
public final class Relay {
    private final ClientConnection caller;
    private final Channel origin;
    private final DecisionRecorder recorder;

    private Relay(ClientConnection caller, Channel origin, DecisionRecorder recorder) {
        this.caller = caller;
        this.origin = origin;
        this.recorder = recorder;
    }

    /**
     * Joins two channels whose input waits in an {@link InboundBuffer}. The caller's goes on waiting until it is released.
     *
     * @param open what each later policy is asked about
     */
    public static void join(ClientConnection caller, Channel origin, Permit permit, Message open) {
        Channel near = caller.channel();
        Channels.markIncomplete(near);
        Channels.markIncomplete(origin);
        if (!near.isActive() || !origin.isActive()) {
            near.close();
            origin.close();
            return;
        }
        Relay relay = new Relay(caller, origin, permit.recorder());
        Backpressure up = new Backpressure(near, 0, origin, caller.quota(), relay::overflowed);
        Backpressure down = new Backpressure(origin, 0, near, caller.quota(), relay::overflowed);
        near.pipeline().addLast(relay.new End(origin, up, down));
        origin.pipeline().addLast(relay.new End(near, down, up));
        caller.watch(permit.recheck(() -> open, relay::cut));
        InboundBuffer.release(origin);
    }

    private void overflowed(RejectedException refusal) {
        cut(refusal.denial());
    }

    private void cut(Verdict.Deny why) {
        if (caller.channel().isActive()) {
            recorder.recordCut(why);
        }
        caller.channel().close();
        origin.close();
    }

    private final class End extends ChannelInboundHandlerAdapter {
        private final Channel peer;
        private final Backpressure outward;
        private final Backpressure inward;
        private boolean inputEnded;
        private boolean outputEnded;
        private boolean broken;

        End(Channel peer, Backpressure outward, Backpressure inward) {
            this.peer = peer;
            this.outward = outward;
            this.inward = inward;
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            int bytes = ((ByteBuf) message).readableBytes();
            if (peer.equals(origin)) {
                caller.decoderMemory().cameOut(bytes);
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
                if (!broken) {
                    Channels.endOutput(peer);
                }
            }
            if (event instanceof ChannelOutputShutdownEvent) {
                outputEnded = true;
                // Unasked, a write has failed. It took the socket's error, so the next read will seem a clean end.
                broken |= Channels.isIncomplete(context.channel());
            }
            if (inputEnded && outputEnded) {
                context.close();
            }
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            Channels.closeGently(peer, caller.limits().idleTimeout());
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            broken = true;
            context.close();
        }
    }
}

package dev.toolgate.proxy;

import dev.toolgate.net.Authority;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.proxy.wire.HeadWeight;
import dev.toolgate.proxy.wire.Http1Caller;
import dev.toolgate.proxy.wire.Http2Caller;
import dev.toolgate.proxy.wire.HttpStream;
import dev.toolgate.proxy.wire.InboundBuffer;
import dev.toolgate.proxy.wire.RejectedException;
import dev.toolgate.proxy.wire.Signal;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One connection from a sandbox. It heads the pipeline, and tells what runs on it when the policy changes. */
final class ClientConnection extends ChannelInboundHandlerAdapter {
    private final Channel channel;
    private final InetAddress address;
    private final LoopContext loop;
    private final Quota quota;
    private final DecoderMemory decoderMemory;
    private final Set<Runnable> watchers = new LinkedHashSet<>();
    /** The Pod that opened this connection, once {@link #identify} has settled it. */
    private @Nullable String uid;

    ClientConnection(Channel channel, InetAddress address, LoopContext loop, Quota quota) {
        this.channel = channel;
        this.address = address;
        this.loop = loop;
        this.quota = quota;
        this.decoderMemory = new DecoderMemory(quota, loop.limits().headerSize());
        channel.closeFuture().addListener(closed -> decoderMemory.release());
    }

    Channel channel() {
        return channel;
    }

    InetAddress address() {
        return address;
    }

    LoopContext loop() {
        return loop;
    }

    Quota quota() {
        return quota;
    }

    DecoderMemory decoderMemory() {
        return decoderMemory;
    }

    /** Who this is and what applies to them, as of now. */
    CallerPolicy policy() {
        Snapshot now = loop.policy().get();
        return uid == null ? now.policyFor(address) : now.policyFor(address, uid);
    }

    /** Settles whose connection this is, then serves it. A new Pod can call before the news of its address arrives. */
    void identify(Duration patience, Runnable service) {
        Snapshot now = loop.policy().get();
        if (patience.isZero() || now.inventory().owner(address) != null) {
            uid = now.uidAt(address);
            service.run();
        } else {
            UnknownCallerWait.await(this, patience, () -> identify(Duration.ZERO, service));
        }
    }

    void serveProxy() {
        Http1Caller.serve(
                channel,
                loop.limits(),
                (stream, connect) -> connect ? new Connect(this, stream) : new Exchange(this, stream, null));
        InboundBuffer.release(channel);
    }

    /** Serves a connection that was redirected here on its way to that destination. */
    void serveCaptured(InetSocketAddress destination) {
        DecisionRecorder recorder = new DecisionRecorder(this, DecisionRecord.Kind.TUNNEL);
        recorder.destination(Authority.of(destination));
        try {
            Router.admit(recorder.lookUpCaller(), destination.getAddress(), destination.getPort(), recorder);
            if (channel.pipeline().get(InboundBuffer.class) == null) {
                channel.pipeline().addLast(new InboundBuffer());
            }
            new Tunnel(this, Authority.of(destination), null, recorder, 0).start();
        } catch (RejectedException | RuntimeException e) {
            LocalReplyWriter.sendAndClose(channel, RejectedException.of(e).decision(), recorder);
        }
    }

    /** Serves the requests inside a tunnel. */
    void serve(TunnelTarget target, boolean http2) {
        HttpStream.Acceptor acceptor = (stream, connect) -> new Exchange(this, stream, target);
        if (http2) {
            Http2Caller.serve(channel, loop.limits(), acceptor);
        } else {
            Http1Caller.serve(channel, loop.limits(), acceptor);
        }
    }

    /** Refuses a connection past the limit, without waiting for its request. */
    void turnAway() {
        Decision refusal = Decision.refusal(
                Reason.TOO_MANY_CONNECTIONS,
                429,
                "this caller has " + loop.limits().connectionsPerCaller()
                        + " connections open (--max-connections-per-caller)");
        LocalReplyWriter.sendAndClose(channel, refusal, new DecisionRecorder(this, DecisionRecord.Kind.TUNNEL));
    }

    /** Runs the check now, as the policy may have just changed, and after every later change. */
    void watch(Runnable check) {
        watchers.add(check);
        check.run();
    }

    void unwatch(Runnable check) {
        watchers.remove(check);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        decoderMemory.arrived(((ByteBuf) message).readableBytes());
        context.fireChannelRead(message);
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        context.fireChannelReadComplete();
        try {
            if (channel.isActive()) {
                decoderMemory.settle(HeadWeight.inParser(channel));
            }
        } catch (RejectedException refusal) {
            new DecisionRecorder(this, DecisionRecord.Kind.TUNNEL).record(refusal.decision(), 0);
            context.close();
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event == Signal.POLICY_CHANGED) {
            List.copyOf(watchers).forEach(Runnable::run);
            // If it is the new owner's, opened before the news arrived, closing it lets the client connect afresh.
            if (uid != null && !uid.equals(loop.policy().get().uidAt(address))) {
                context.fireUserEventTriggered(Signal.DRAIN);
            }
        } else if (event == Signal.DRAIN && uid == null) {
            context.close();
        } else {
            context.fireUserEventTriggered(event);
        }
    }
}

package dev.toolgate.proxy.client;

import dev.toolgate.enforce.DecisionRecorder;
import dev.toolgate.enforce.Enforcer;
import dev.toolgate.enforce.LastRoute;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.enforce.Watchers;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.proxy.limit.DecoderMemory;
import dev.toolgate.proxy.limit.Quota;
import dev.toolgate.proxy.wire.HeadWeight;
import dev.toolgate.proxy.wire.Limits;
import dev.toolgate.proxy.wire.Signal;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.net.InetAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One connection from a sandbox. It heads the pipeline, and tells what runs on it when the policy changes. */
public final class ClientConnection extends ChannelInboundHandlerAdapter implements MeteredCaller {
    private final Channel channel;
    private final InetAddress address;
    private final LoopContext loop;
    private final Quota quota;
    private final DecoderMemory decoderMemory;
    private final Watchers watchers = new Watchers();
    private final LastRoute lastRoute = new LastRoute();
    /** The Pod that opened this connection, once {@link #identify} has settled it. */
    private @Nullable String uid;

    private boolean cut;

    public ClientConnection(Channel channel, InetAddress address, LoopContext loop, Quota quota) {
        this.channel = channel;
        this.address = address;
        this.loop = loop;
        this.quota = quota;
        this.decoderMemory = new DecoderMemory(quota, loop.settings().limits().headerSize());
        channel.closeFuture().addListener(closed -> decoderMemory.release());
    }

    public Channel channel() {
        return channel;
    }

    @Override
    public LastRoute lastRoute() {
        return lastRoute;
    }

    @Override
    public boolean isCut() {
        return cut;
    }

    public Enforcer enforcer() {
        return loop.enforcer();
    }

    public Limits limits() {
        return loop.settings().limits();
    }

    public DecisionRecorder newRecorder(DecisionRecord.Kind kind) {
        return new DecisionRecorder(loop.records(), this, kind);
    }

    @Override
    public InetAddress address() {
        return address;
    }

    @Override
    public LoopContext loop() {
        return loop;
    }

    @Override
    public Quota quota() {
        return quota;
    }

    public DecoderMemory decoderMemory() {
        return decoderMemory;
    }

    @Override
    public CallerPolicy policy() {
        Snapshot now = loop.policy().get();
        return uid == null ? now.policyFor(address) : now.policyFor(address, uid);
    }

    /** Settles whose connection this is, then serves it. A new Pod can call before the news of its address arrives. */
    public void identify(Duration patience, Runnable service) {
        Snapshot now = loop.policy().get();
        if (patience.isZero() || now.inventory().owner(address) != null) {
            uid = now.uidAt(address);
            service.run();
        } else {
            UnknownCallerWait.await(this, patience, () -> identify(Duration.ZERO, service));
        }
    }

    @Override
    public void watch(Runnable check) {
        watchers.add(check);
    }

    @Override
    public void unwatch(Runnable check) {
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
            newRecorder(DecisionRecord.Kind.TUNNEL).record(refusal.denial(), 0);
            context.close();
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event == Signal.POLICY_CHANGED) {
            watchers.runAll();
            // The address now belongs to another Pod. Draining makes a client of that Pod reconnect.
            if (uid != null && !uid.equals(loop.policy().get().uidAt(address))) {
                context.fireUserEventTriggered(Signal.DRAIN);
            }
        } else if (event == Signal.CUT) {
            cut = true;
            watchers.runAll();
            channel.close();
        } else if (event == Signal.DRAIN && uid == null) {
            context.close();
        } else {
            context.fireUserEventTriggered(event);
        }
    }
}

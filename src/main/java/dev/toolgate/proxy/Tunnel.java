package dev.toolgate.proxy;

import static java.util.Objects.requireNonNullElse;

import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.TunnelPlan;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.proxy.origin.Link;
import dev.toolgate.proxy.origin.Route;
import dev.toolgate.proxy.wire.Deadline;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.InboundBuffer;
import dev.toolgate.proxy.wire.RejectedException;
import io.netty.channel.Channel;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Asks the third question of a new tunnel: from its first bytes, whether to inspect, relay or close it. */
final class Tunnel {
    /** How long a silent caller is given before the origin is dialled, in case that speaks first. */
    private static final Duration CALLERS_TURN = Duration.ofMillis(250);

    private final ClientConnection caller;
    private final Channel channel;
    private final Authority target;
    private final DecisionRecorder recorder;
    private final int status;
    private final Deadline deadline;

    private @Nullable PreDialedConnection preDialed;
    /** Why the destination may not be reached, unless the caller still gives a name. */
    private @Nullable Decision rejection;

    private boolean callerSpoke;

    /** The origin spoke first and is being relayed, while the caller's first bytes are still to be examined. */
    private boolean greeted;

    /** @param status what the caller was told: 200 after a CONNECT, and 0 if it was captured */
    Tunnel(
            ClientConnection caller,
            Authority target,
            @Nullable PreDialedConnection preDialed,
            DecisionRecorder recorder,
            int status) {
        this.caller = caller;
        this.channel = caller.channel();
        this.target = target;
        this.preDialed = preDialed;
        this.recorder = recorder;
        this.status = status;
        this.deadline = new Deadline(channel.eventLoop());
    }

    void start() {
        channel.closeFuture().addListener(closed -> abandoned());
        if (!channel.isActive()) {
            return;
        }
        deadline.set(CALLERS_TURN, this::awaitGreeting);
        ProtocolSniffer.read(channel, this::callerSpoke, this::opened);
        if (preDialed != null) {
            awaitGreeting(preDialed);
        }
    }

    private void callerSpoke() {
        callerSpoke = true;
        rejection = null;
        deadline.set(
                caller.loop().limits().headTimeout(),
                () -> close(Decision.refusal(
                        Reason.CALLER_TIMEOUT, 408, "the tunnel's first bytes came too slowly (--head-timeout)")));
    }

    private void awaitGreeting() {
        deadline.set(
                caller.loop().limits().idleTimeout(),
                () -> close(requireNonNullElse(
                        rejection,
                        Decision.refusal(
                                Reason.CALLER_TIMEOUT, 408, "neither side of the tunnel spoke (--idle-timeout)"))));
        if (preDialed == null) {
            Futures.then(
                    caller.loop().router().route(recorder.lookUpCaller(), target, recorder),
                    this::dialAhead,
                    refusal -> rejection = callerSpoke ? null : refusal.decision());
        }
    }

    private void dialAhead(Route route) {
        if (callerSpoke) {
            return;
        }
        // A failure is left unreported: the caller may only be slow, and will then be told inside the tunnel.
        Futures.then(
                caller.loop().dialer().dial(route),
                link -> {
                    if (callerSpoke || !channel.isActive()) {
                        link.channel().close();
                    } else {
                        preDialed = new PreDialedConnection(route, link);
                        awaitGreeting(preDialed);
                    }
                },
                refusal -> {});
    }

    private void awaitGreeting(PreDialedConnection dialled) {
        InboundBuffer buffer = dialled.link().channel().pipeline().get(InboundBuffer.class);
        if (buffer == null) {
            dropPreDialed();
            return;
        }
        buffer.onArrival(() -> channel.eventLoop().execute(() -> {
            if (!dialled.equals(preDialed)) {
                return;
            }
            if (!buffer.hasBytes() || SniffedProtocol.isHttp2Settings(buffer.peek())) {
                dropPreDialed();
            } else if (!callerSpoke) {
                greeted(dialled);
            }
        }));
    }

    private void greeted(PreDialedConnection dialled) {
        TunnelPlan plan = recorder.lookUpCaller().forOpaque(dialled.route().destination());
        if (plan instanceof TunnelPlan.Relay relay) {
            preDialed = null;
            greeted = true;
            deadline.cancel();
            recordRelay(relay.decision(), dialled.route(), dialled.link());
            Relay.join(caller, dialled.link().channel(), recorder, dialled.route(), Revocations.toRelay(false));
        } else if (plan instanceof TunnelPlan.Close close) {
            close(close.decision());
        }
    }

    private void opened(SniffedProtocol sniffed) {
        callerSpoke = true;
        deadline.cancel();
        if (!channel.isActive()) {
            return;
        }
        try {
            switch (sniffed.kind()) {
                case TLS -> tls(named(sniffed.serverName()));
                case HTTP1, HTTP2 -> plainHttp(sniffed.kind() == SniffedProtocol.Kind.HTTP2);
                case OTHER -> opaque();
                case NOTHING -> {
                    // A caller may half-close at once, and only listen.
                    if (greeted
                            || (preDialed != null
                                    && caller.policy()
                                                    .forOpaque(preDialed.route().destination())
                                            instanceof TunnelPlan.Relay)) {
                        opaque();
                    } else {
                        channel.close();
                    }
                }
            }
        } catch (RejectedException | RuntimeException e) {
            close(RejectedException.of(e).decision());
        }
    }

    /** The destination, now that the hello has or has not given a name. */
    private Authority named(@Nullable String serverName) throws RejectedException {

        if (serverName == null) {
            return target;
        }
        Host host;
        try {
            host = Host.parse(serverName);
        } catch (IllegalArgumentException e) {
            throw RejectedException.blocked(Reason.SNI_MISMATCH, 421, "the TLS server name is not a host name");
        }
        if (!host.equals(target.host()) && (host.isAddress() || !target.host().isAddress())) {
            throw RejectedException.blocked(
                    Reason.SNI_MISMATCH, 421, "TLS names " + host + ", but the tunnel leads to " + target);
        }
        return new Authority(host, target.port());
    }

    private void tls(Authority destination) {
        recorder.destination(destination);
        routeAgain(destination, true);
    }

    private void opaque() {
        routeAgain(target, false);
    }

    /** The first bytes may have come late, or named the destination, so the first two questions are asked anew. */
    private void routeAgain(Authority destination, boolean tls) {
        CallerPolicy policy = recorder.lookUpCaller();
        Futures.then(
                caller.loop().router().route(policy, destination, greeted ? recorder.fork() : recorder),
                current -> follow(
                        tls ? policy.forTls(current.destination()) : policy.forOpaque(current.destination()),
                        current,
                        tls),
                this::refuse);
    }

    private void follow(TunnelPlan plan, Route current, boolean tls) throws RejectedException {
        if (plan instanceof TunnelPlan.Close close) {
            close(close.decision());
        } else if (greeted) {
            requireRelay(plan instanceof TunnelPlan.Relay && current.authority().equals(target));
            InboundBuffer.release(channel);
        } else if (plan instanceof TunnelPlan.Relay relay) {
            relay(relay.decision(), current, tls);
        } else {
            dropPreDialed();
            recorder.handOver();
            TlsInterceptor.start(caller, current);
        }
    }

    private void plainHttp(boolean http2) throws RejectedException {
        requireRelay(!greeted);
        dropPreDialed();
        recorder.handOver();
        caller.serve(TunnelTarget.plain(target), http2);
        InboundBuffer.release(channel);
    }

    private static void requireRelay(boolean possible) throws RejectedException {
        if (!possible) {
            throw RejectedException.blocked(
                    Reason.NOT_INSPECTABLE,
                    403,
                    "the caller began what must be inspected, after the origin had spoken first");
        }
    }

    private void relay(Decision decision, Route current, boolean tls) {
        Futures.Step<Link> start = link -> {
            recordRelay(decision, current, link);
            Relay.start(caller, link.channel(), recorder, current, Revocations.toRelay(tls));
        };
        if (preDialed != null && preDialed.serves(current)) {
            Link link = preDialed.link();
            preDialed = null;
            Futures.then(channel.eventLoop().newSucceededFuture(link), start, this::refuse);
        } else {
            dropPreDialed();
            Futures.then(caller.loop().dialer().dial(current), start, this::refuse);
        }
    }

    private void recordRelay(Decision decision, Route route, Link link) {
        if (route.proxy() == null) {
            recorder.address(link.address());
        }
        recorder.record(decision, status);
    }

    private void refuse(RejectedException refusal) {
        close(refusal.decision());
    }

    private void close(Decision decision) {
        if (greeted) {
            recorder.recordCut(decision);
        } else {
            recorder.record(decision, 0);
        }
        channel.close();
    }

    private void abandoned() {
        deadline.cancel();
        dropPreDialed();
        recorder.record(requireNonNullElse(rejection, RejectedException.hungUp().decision()), 0);
    }

    private void dropPreDialed() {
        if (preDialed != null) {
            preDialed.close();
            preDialed = null;
        }
    }
}

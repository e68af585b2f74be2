package dev.toolgate.proxy.tunnel;

import static java.util.Objects.requireNonNullElse;

import dev.toolgate.enforce.DecisionRecorder;
import dev.toolgate.enforce.Front;
import dev.toolgate.enforce.PendingDecision;
import dev.toolgate.enforce.Permit;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import dev.toolgate.policy.Known;
import dev.toolgate.policy.Message;
import dev.toolgate.policy.Progress;
import dev.toolgate.policy.Route;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.proxy.client.ClientConnection;
import dev.toolgate.proxy.client.Relay;
import dev.toolgate.proxy.http.Exchange;
import dev.toolgate.proxy.http.LocalReplyWriter;
import dev.toolgate.proxy.http.TunnelTarget;
import dev.toolgate.proxy.origin.Link;
import dev.toolgate.proxy.wire.Deadline;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.InboundBuffer;
import io.netty.channel.Channel;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The enforcer's front for a new tunnel: reads its first bytes, and then inspects, relays or closes it. */
public final class Tunnel implements Front {
    /** How long a silent caller is given before the origin is dialled, in case that speaks first. */
    private static final Duration CALLERS_TURN = Duration.ofMillis(250);

    private static final Verdict.Deny TOO_LATE_TO_INSPECT = Verdict.Deny.blocked(
            Reason.NOT_INSPECTABLE, 403, "the caller began what must be inspected, after the origin had spoken first");

    private final ClientConnection caller;
    private final Channel channel;
    private final Authority target;
    private final DecisionRecorder recorder;
    private final int status;
    private final Deadline deadline;

    private @Nullable PreDialedConnection preDialed;
    /** Why the destination may not be reached, unless the caller still gives a name. */
    private Verdict.@Nullable Deny rejection;

    private Message.Tunnel message;
    private @Nullable PendingDecision decision;

    private boolean callerSpoke;

    /** A permit has been issued, so the tunnel is on record as relayed. */
    private boolean permitted;
    /** The origin spoke first and may be relayed, while the caller's first bytes are still to be examined. */
    private boolean greeted;

    /** The caller's bytes flow once they have been examined and the relay is in place, in either order. */
    private boolean examined;

    private boolean joined;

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
        this.message = new Message.Tunnel(target, false);
        this.deadline = new Deadline(channel.eventLoop());
    }

    /** Serves a connection that was redirected here on its way to that address. */
    public static void captured(ClientConnection caller, Authority destination) {
        DecisionRecorder recorder = caller.newRecorder(DecisionRecord.Kind.TUNNEL);
        recorder.destination(destination);
        caller.enforcer().preview(caller, new Message.Connect(destination), outcome -> {
            recorder.update(outcome.known());
            if (outcome instanceof Progress.Done done && done.verdict() instanceof Verdict.Deny denial) {
                LocalReplyWriter.sendAndClose(caller.channel(), denial, recorder);
                return;
            }
            if (caller.channel().pipeline().get(InboundBuffer.class) == null) {
                caller.channel().pipeline().addLast(new InboundBuffer());
            }
            new Tunnel(caller, destination, null, recorder, 0).start();
        });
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
        cancelUnlessGreeted();
        deadline.set(
                caller.limits().headTimeout(),
                () -> deny(Verdict.Deny.blocked(
                        Reason.CALLER_TIMEOUT, 408, "the tunnel's first bytes came too slowly (--head-timeout)")));
    }

    private void awaitGreeting() {
        deadline.set(
                caller.limits().idleTimeout(),
                () -> deny(requireNonNullElse(
                        rejection,
                        Verdict.Deny.blocked(
                                Reason.CALLER_TIMEOUT, 408, "neither side of the tunnel spoke (--idle-timeout)"))));
        if (preDialed == null) {
            decision = caller.enforcer().preview(caller, message, outcome -> {
                recorder.update(outcome.known());
                if (outcome.known().routing() instanceof Route route) {
                    dialAhead(route);
                } else if (outcome instanceof Progress.Done done && done.verdict() instanceof Verdict.Deny denial) {
                    rejection = denial;
                }
            });
        }
    }

    private void dialAhead(Route route) {
        // A failure is left unreported: the caller may only be slow, and will then be told inside the tunnel.
        Futures.then(
                caller.loop().dialer().dial(caller.address(), route),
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
                admit();
            }
        }));
    }

    private void opened(SniffedProtocol sniffed) {
        callerSpoke = true;
        deadline.cancel();
        cancelUnlessGreeted();
        if (!channel.isActive()) {
            return;
        }
        try {
            switch (sniffed.kind()) {
                case TLS -> examine(new Message.Tunnel(named(sniffed.serverName()), true));
                case HTTP1, HTTP2 -> plainHttp(sniffed.kind() == SniffedProtocol.Kind.HTTP2);
                case OTHER -> examine(message);
                case NOTHING -> halfClosed();
            }
        } catch (RejectedException | RuntimeException e) {
            deny(RejectedException.of(e).denial());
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
        return host.equals(target.host()) ? target : new Authority(host, target.port());
    }

    /** A caller may half-close at once, and only listen. One that is not to be relayed has simply hung up. */
    private void halfClosed() {
        if (greeted) {
            examine(message);
        } else if (preDialed == null) {
            channel.close();
        } else {
            decision = caller.enforcer().preview(caller, message, outcome -> {
                if (outcome instanceof Progress.Done done && done.verdict() instanceof Verdict.Allow) {
                    examine(message);
                } else {
                    channel.close();
                }
            });
        }
    }

    private void examine(Message.Tunnel found) {
        recorder.destination(found.authority());
        if (!greeted) {
            message = found;
            examined = true;
            admit();
            return;
        }
        caller.enforcer().preview(caller, found, outcome -> {
            Verdict verdict = outcome instanceof Progress.Done done ? done.verdict() : TOO_LATE_TO_INSPECT;
            if (verdict instanceof Verdict.Deny denial) {
                deny(denial);
            } else if (!found.authority().equals(target)) {
                deny(TOO_LATE_TO_INSPECT);
            } else {
                examined = true;
                releaseCaller();
            }
        });
    }

    private void plainHttp(boolean http2) {
        if (greeted) {
            deny(TOO_LATE_TO_INSPECT);
            return;
        }
        dropPreDialed();
        recorder.handOver();
        Exchange.serve(caller, TunnelTarget.plain(target), http2);
        InboundBuffer.release(channel);
    }

    private void admit() {
        decision = caller.enforcer().admit(recorder, message, this);
    }

    @Override
    public void inspect(Known known) {
        if (permitted) {
            deny(Permit.NOW_INSPECTED);
            return;
        }
        dropPreDialed();
        recorder.handOver();
        TlsInterceptor.start(caller, message, known);
    }

    @Override
    public void allow(Permit permit) {
        permitted = true;
        if (!callerSpoke) {
            greeted = true;
            deadline.cancel();
        }
        PreDialedConnection ready = preDialed;
        if (ready != null && ready.serves(permit.route())) {
            preDialed = null;
            relay(permit, ready.link());
        } else {
            dropPreDialed();
            Futures.then(
                    caller.loop().dialer().dial(caller.address(), permit.route()),
                    link -> dialled(permit, link),
                    refusal -> deny(permit.failure(refusal.denial())));
        }
    }

    private void dialled(Permit permit, Link link) {
        if (permit.isCurrent() || !channel.isActive()) {
            relay(permit, link);
        } else {
            preDialed = new PreDialedConnection(permit.route(), link);
            permit.renew();
        }
    }

    private void relay(Permit permit, Link link) {
        permit.connectedTo(link.address());
        permit.finish(status);
        joined = true;
        Relay.join(caller, link.channel(), permit, message);
        releaseCaller();
    }

    private void releaseCaller() {
        if (examined && joined) {
            InboundBuffer.release(channel);
        }
    }

    @Override
    public void deny(Verdict.Deny denial) {
        if (joined) {
            recorder.recordCut(denial);
        } else {
            recorder.record(denial, 0);
        }
        channel.close();
    }

    /** What was asked about a silent caller no longer matters, unless the origin is already being relayed. */
    private void cancelUnlessGreeted() {
        if (decision != null && !greeted) {
            decision.cancel();
        }
    }

    private void abandoned() {
        deadline.cancel();
        if (decision != null) {
            decision.cancel();
        }
        dropPreDialed();
        recorder.record(requireNonNullElse(rejection, RejectedException.hungUp().denial()), 0);
    }

    private void dropPreDialed() {
        if (preDialed != null) {
            preDialed.close();
            preDialed = null;
        }
    }
}

package dev.toolgate.proxy;

import static java.util.Objects.requireNonNullElse;

import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Decision;
import dev.toolgate.policy.Reason;
import dev.toolgate.policy.TunnelPlan;
import dev.toolgate.proxy.origin.Link;
import dev.toolgate.proxy.origin.Route;
import dev.toolgate.proxy.wire.Alarm;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.Holding;
import dev.toolgate.proxy.wire.Refusal;
import io.netty.channel.Channel;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Asks the third question of a new tunnel: from its first bytes, whether to inspect, relay or close it. */
final class Tunnel {
    /** How long a silent caller is given before the origin is dialled, in case that speaks first. */
    private static final Duration CALLERS_TURN = Duration.ofMillis(250);

    private final Caller caller;
    private final Channel channel;
    private final Authority target;
    private final Trace trace;
    private final int status;
    private final Alarm alarm;

    private @Nullable Spare spare;
    /** Why the destination may not be reached, unless the caller still gives a name. */
    private @Nullable Decision rejection;

    private boolean callerSpoke;

    /** The origin spoke first and is being relayed, while the caller's first bytes are still to be examined. */
    private boolean greeted;

    /** @param status what the caller was told: 200 after a CONNECT, and 0 if it was captured */
    Tunnel(Caller caller, Authority target, @Nullable Spare spare, Trace trace, int status) {
        this.caller = caller;
        this.channel = caller.channel();
        this.target = target;
        this.spare = spare;
        this.trace = trace;
        this.status = status;
        this.alarm = new Alarm(channel.eventLoop());
    }

    void start() {
        channel.closeFuture().addListener(closed -> abandoned());
        if (!channel.isActive()) {
            return;
        }
        alarm.set(CALLERS_TURN, this::awaitGreeting);
        OpeningReader.read(channel, this::callerSpoke, this::opened);
        if (spare != null) {
            awaitGreeting(spare);
        }
    }

    private void callerSpoke() {
        callerSpoke = true;
        rejection = null;
        alarm.set(
                caller.loop().limits().headTimeout(),
                () -> close(Decision.refusal(
                        Reason.CALLER_TIMEOUT, 408, "the tunnel's first bytes came too slowly (--head-timeout)")));
    }

    private void awaitGreeting() {
        alarm.set(
                caller.loop().limits().idleTimeout(),
                () -> close(requireNonNullElse(
                        rejection,
                        Decision.refusal(
                                Reason.CALLER_TIMEOUT, 408, "neither side of the tunnel spoke (--idle-timeout)"))));
        if (spare == null) {
            Futures.then(
                    caller.loop().router().route(trace.lookUpCaller(), target, trace),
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
                        spare = new Spare(route, link);
                        awaitGreeting(spare);
                    }
                },
                refusal -> {});
    }

    private void awaitGreeting(Spare dialled) {
        Holding holding = dialled.link().channel().pipeline().get(Holding.class);
        if (holding == null) {
            dropSpare();
            return;
        }
        holding.onArrival(() -> channel.eventLoop().execute(() -> {
            if (!dialled.equals(spare)) {
                return;
            }
            if (!holding.hasBytes() || Opening.isHttp2Settings(holding.peek())) {
                dropSpare();
            } else if (!callerSpoke) {
                greeted(dialled);
            }
        }));
    }

    private void greeted(Spare dialled) {
        TunnelPlan plan = trace.lookUpCaller().forOpaque(dialled.route().destination());
        if (plan instanceof TunnelPlan.Relay relay) {
            spare = null;
            greeted = true;
            alarm.cancel();
            recordRelay(relay.decision(), dialled.route(), dialled.link());
            Relay.join(caller, dialled.link().channel(), trace, dialled.route(), Revocations.toRelay(false));
        } else if (plan instanceof TunnelPlan.Close close) {
            close(close.decision());
        }
    }

    private void opened(Opening opening) {
        callerSpoke = true;
        alarm.cancel();
        if (!channel.isActive()) {
            return;
        }
        try {
            switch (opening.kind()) {
                case TLS -> tls(named(opening.serverName()));
                case HTTP1, HTTP2 -> plainHttp(opening.kind() == Opening.Kind.HTTP2);
                case OTHER -> opaque();
                case NOTHING -> {
                    // A caller may half-close at once, and only listen.
                    if (greeted
                            || (spare != null
                                    && caller.policy().forOpaque(spare.route().destination())
                                            instanceof TunnelPlan.Relay)) {
                        opaque();
                    } else {
                        channel.close();
                    }
                }
            }
        } catch (Refusal | RuntimeException e) {
            close(Refusal.of(e).decision());
        }
    }

    /** The destination, now that the hello has or has not given a name. */
    private Authority named(@Nullable String serverName) throws Refusal {

        if (serverName == null) {
            return target;
        }
        Host host;
        try {
            host = Host.parse(serverName);
        } catch (IllegalArgumentException e) {
            throw Refusal.blocked(Reason.SNI_MISMATCH, 421, "the TLS server name is not a host name");
        }
        if (!host.equals(target.host()) && (host.isAddress() || !target.host().isAddress())) {
            throw Refusal.blocked(
                    Reason.SNI_MISMATCH, 421, "TLS names " + host + ", but the tunnel leads to " + target);
        }
        return new Authority(host, target.port());
    }

    private void tls(Authority destination) {
        trace.destination(destination);
        routeAgain(destination, true);
    }

    private void opaque() {
        routeAgain(target, false);
    }

    /** The first bytes may have come late, or named the destination, so the first two questions are asked anew. */
    private void routeAgain(Authority destination, boolean tls) {
        CallerPolicy policy = trace.lookUpCaller();
        Futures.then(
                caller.loop().router().route(policy, destination, greeted ? trace.fork() : trace),
                current -> follow(
                        tls ? policy.forTls(current.destination()) : policy.forOpaque(current.destination()),
                        current,
                        tls),
                this::refuse);
    }

    private void follow(TunnelPlan plan, Route current, boolean tls) throws Refusal {
        if (plan instanceof TunnelPlan.Close close) {
            close(close.decision());
        } else if (greeted) {
            requireRelay(plan instanceof TunnelPlan.Relay && current.authority().equals(target));
            Holding.release(channel);
        } else if (plan instanceof TunnelPlan.Relay relay) {
            relay(relay.decision(), current, tls);
        } else {
            dropSpare();
            trace.handOver();
            Inspection.start(caller, current);
        }
    }

    private void plainHttp(boolean http2) throws Refusal {
        requireRelay(!greeted);
        dropSpare();
        trace.handOver();
        caller.serve(Site.plain(target), http2);
        Holding.release(channel);
    }

    private static void requireRelay(boolean possible) throws Refusal {
        if (!possible) {
            throw Refusal.blocked(
                    Reason.NOT_INSPECTABLE,
                    403,
                    "the caller began what must be inspected, after the origin had spoken first");
        }
    }

    private void relay(Decision decision, Route current, boolean tls) {
        Futures.Step<Link> start = link -> {
            recordRelay(decision, current, link);
            Relay.start(caller, link.channel(), trace, current, Revocations.toRelay(tls));
        };
        if (spare != null && spare.serves(current)) {
            Link link = spare.link();
            spare = null;
            Futures.then(channel.eventLoop().newSucceededFuture(link), start, this::refuse);
        } else {
            dropSpare();
            Futures.then(caller.loop().dialer().dial(current), start, this::refuse);
        }
    }

    private void recordRelay(Decision decision, Route route, Link link) {
        if (route.proxy() == null) {
            trace.address(link.address());
        }
        trace.record(decision, status);
    }

    private void refuse(Refusal refusal) {
        close(refusal.decision());
    }

    private void close(Decision decision) {
        if (greeted) {
            trace.recordCut(decision);
        } else {
            trace.record(decision, 0);
        }
        channel.close();
    }

    private void abandoned() {
        alarm.cancel();
        dropSpare();
        trace.record(requireNonNullElse(rejection, Refusal.hungUp().decision()), 0);
    }

    private void dropSpare() {
        if (spare != null) {
            spare.close();
            spare = null;
        }
    }
}

package dev.toolgate.proxy;

import dev.toolgate.net.Authority;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.DecisionRecord;
import dev.toolgate.policy.TunnelPlan;
import dev.toolgate.proxy.origin.Route;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.HttpStream;
import dev.toolgate.proxy.wire.Refusal;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** A CONNECT request, up to its answer. Once that is a 200, a {@link Tunnel} takes the connection over. */
final class Connect implements HttpStream.Listener {
    private final Caller caller;
    private final HttpStream stream;
    private final Trace trace;
    private boolean over;

    Connect(Caller caller, HttpStream stream) {
        this.caller = caller;
        this.stream = stream;
        this.trace = new Trace(caller, DecisionRecord.Kind.TUNNEL);
    }

    @Override
    public void head(HttpMessage head, boolean end) {
        try {
            Authority target = Requests.tunnel((HttpRequest) head);
            trace.destination(target);
            if (!end) {
                throw Refusal.badRequest("CONNECT cannot have a body");
            }
            CallerPolicy policy = trace.lookUpCaller();
            InetAddress address = target.host().address();
            if (address != null) {
                Router.admit(policy, address, target.port(), trace);
            }
            // An address that may not be reached as it stands can still turn out to be a name that may.
            Futures.then(
                    caller.loop().router().route(policy, target, trace),
                    route -> routed(policy, route),
                    address == null ? this::broke : notYet -> open(target, null));
        } catch (Refusal | RuntimeException e) {
            broke(Refusal.of(e));
        }
    }

    private void routed(CallerPolicy policy, Route route) {
        // A tunnel that will be relayed is dialled first: this answer is the only place to say that it failed.
        if (!over && policy.forTls(route.destination()) instanceof TunnelPlan.Relay) {
            Futures.then(
                    caller.loop().dialer().dial(route),
                    link -> open(route.authority(), new Spare(route, link)),
                    this::broke);
        } else {
            open(route.authority(), null);
        }
    }

    private void open(Authority target, @Nullable Spare spare) {
        if (over) {
            if (spare != null) {
                spare.close();
            }
            return;
        }
        over = true;
        stream.send(new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK), true);
        stream.flush();
        stream.detach();
        new Tunnel(caller, target, spare, trace, 200).start();
    }

    @Override
    public void content(HttpContent content) {
        content.release();
    }

    @Override
    public void broke(Refusal cause) {
        if (!over) {
            over = true;
            Answers.send(stream, HttpMethod.CONNECT, cause.decision(), trace);
        }
    }
}

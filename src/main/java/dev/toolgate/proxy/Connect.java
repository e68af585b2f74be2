package dev.toolgate.proxy;

import dev.toolgate.net.Authority;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.TunnelPlan;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.proxy.origin.Route;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.HttpStream;
import dev.toolgate.proxy.wire.RejectedException;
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
    private final ClientConnection caller;
    private final HttpStream stream;
    private final DecisionRecorder recorder;
    private boolean closed;

    Connect(ClientConnection caller, HttpStream stream) {
        this.caller = caller;
        this.stream = stream;
        this.recorder = new DecisionRecorder(caller, DecisionRecord.Kind.TUNNEL);
    }

    @Override
    public void head(HttpMessage head, boolean end) {
        try {
            Authority target = Requests.tunnel((HttpRequest) head);
            recorder.destination(target);
            if (!end) {
                throw RejectedException.badRequest("CONNECT cannot have a body");
            }
            CallerPolicy policy = recorder.lookUpCaller();
            InetAddress address = target.host().address();
            if (address != null) {
                Router.admit(policy, address, target.port(), recorder);
            }
            // An address that may not be reached as it stands can still turn out to be a name that may.
            Futures.then(
                    caller.loop().router().route(policy, target, recorder),
                    route -> routed(policy, route),
                    address == null ? this::onError : notYet -> open(target, null));
        } catch (RejectedException | RuntimeException e) {
            onError(RejectedException.of(e));
        }
    }

    private void routed(CallerPolicy policy, Route route) {
        // A tunnel that will be relayed is dialled first: this answer is the only place to say that it failed.
        if (!closed && policy.forTls(route.destination()) instanceof TunnelPlan.Relay) {
            Futures.then(
                    caller.loop().dialer().dial(route),
                    link -> open(route.authority(), new PreDialedConnection(route, link)),
                    this::onError);
        } else {
            open(route.authority(), null);
        }
    }

    private void open(Authority target, @Nullable PreDialedConnection preDialed) {
        if (closed) {
            if (preDialed != null) {
                preDialed.close();
            }
            return;
        }
        closed = true;
        stream.send(new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK), true);
        stream.flush();
        stream.detach();
        new Tunnel(caller, target, preDialed, recorder, 200).start();
    }

    @Override
    public void content(HttpContent content) {
        content.release();
    }

    @Override
    public void onError(RejectedException cause) {
        if (!closed) {
            closed = true;
            LocalReplyWriter.send(stream, HttpMethod.CONNECT, cause.decision(), recorder);
        }
    }
}

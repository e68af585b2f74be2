package dev.toolgate.proxy.tunnel;

import dev.toolgate.enforce.DecisionRecorder;
import dev.toolgate.enforce.PendingDecision;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.Message;
import dev.toolgate.policy.Progress;
import dev.toolgate.policy.Route;
import dev.toolgate.policy.Routing;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.proxy.client.ClientConnection;
import dev.toolgate.proxy.http.LocalReplyWriter;
import dev.toolgate.proxy.http.Requests;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.HttpStream;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import org.jspecify.annotations.Nullable;

/** A CONNECT request, up to its answer. Once that is a 200, a {@link Tunnel} takes the connection over. */
public final class Connect implements HttpStream.Listener {
    private final ClientConnection caller;
    private final HttpStream stream;
    private final DecisionRecorder recorder;
    private @Nullable PendingDecision decision;
    private boolean closed;

    public Connect(ClientConnection caller, HttpStream stream) {
        this.caller = caller;
        this.stream = stream;
        this.recorder = caller.newRecorder(DecisionRecord.Kind.TUNNEL);
    }

    @Override
    public void head(HttpMessage head, boolean end) {
        try {
            Authority target = Requests.tunnel((HttpRequest) head);
            recorder.destination(target);
            if (!end) {
                throw RejectedException.badRequest("CONNECT cannot have a body");
            }
            caller.enforcer().preview(caller, new Message.Connect(target), outcome -> admitted(target, outcome));
        } catch (RejectedException | RuntimeException e) {
            onError(RejectedException.of(e));
        }
    }

    private void admitted(Authority target, Progress outcome) {
        recorder.update(outcome.known());
        if (outcome instanceof Progress.Done done && done.verdict() instanceof Verdict.Deny denial) {
            deny(denial);
        } else {
            decision =
                    caller.enforcer().preview(caller, new Message.Tunnel(target, true), ifTls -> routed(target, ifTls));
        }
    }

    private void routed(Authority target, Progress ifTls) {
        recorder.update(ifTls.known());
        Verdict verdict = ifTls instanceof Progress.Done done ? done.verdict() : null;
        Routing routing = ifTls.known().routing();
        if (routing instanceof Route route && verdict instanceof Verdict.Allow) {
            // A tunnel that will be relayed is dialled first: this answer is the only place to say that it failed.
            Futures.then(
                    caller.loop().dialer().dial(caller.address(), route),
                    link -> open(target, new PreDialedConnection(route, link)),
                    this::onError);
        } else if (!(routing instanceof Route)
                && verdict instanceof Verdict.Deny denial
                && !target.host().isAddress()) {
            deny(denial);
        } else {
            // An address that may not be reached as it stands can still turn out to be a name that may.
            open(target, null);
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
        if (decision != null) {
            decision.cancel();
        }
        deny(cause.denial());
    }

    private void deny(Verdict.Deny denial) {
        if (!closed) {
            closed = true;
            LocalReplyWriter.deny(stream, HttpMethod.CONNECT, denial, recorder);
        }
    }
}

package dev.toolgate.proxy.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.toolgate.enforce.DecisionRecorder;
import dev.toolgate.enforce.Front;
import dev.toolgate.enforce.PendingDecision;
import dev.toolgate.enforce.Permit;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.mcp.ReplyFormat;
import dev.toolgate.net.Body;
import dev.toolgate.policy.Message;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Denial;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Request;
import dev.toolgate.proxy.client.ClientConnection;
import dev.toolgate.proxy.wire.HeadWeight;
import dev.toolgate.proxy.wire.Http1Caller;
import dev.toolgate.proxy.wire.Http2Caller;
import dev.toolgate.proxy.wire.HttpStream;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The enforcer's front for every HTTP request, however it reached the gateway. It holds the body and answers denials.
 * Nothing here talks to an origin: that takes a {@link Permit} and a {@link Forwarding}.
 */
public final class Exchange implements HttpStream.Listener, Front {
    private static final LocalReply ACCEPTED = LocalReply.text(202, "");

    private final ClientConnection caller;

    private final @Nullable TunnelTarget target;
    private final DecisionRecorder recorder;

    private HttpStream stream;
    private HttpMethod method = HttpMethod.GET;
    private @Nullable PendingRequest call;
    private @Nullable PendingDecision decision;
    private @Nullable CompletableFuture<Body> wantedBody;
    private @Nullable Forwarding forwarding;
    private boolean halfClosed;
    private boolean caughtUp;
    private boolean answered;

    /** Set from a head until the end of its read. Most bodies come in that read, and then need no wait. */
    private boolean admitDue;

    /** @param target null for a request to the proxy itself */
    public Exchange(ClientConnection caller, HttpStream stream, @Nullable TunnelTarget target) {
        this.caller = caller;
        this.stream = stream;
        this.target = target;
        this.recorder = caller.newRecorder(DecisionRecord.Kind.REQUEST);
    }

    /** Serves the requests inside a tunnel. */
    public static void serve(ClientConnection caller, TunnelTarget target, boolean http2) {
        HttpStream.Acceptor acceptor = (stream, connect) -> new Exchange(caller, stream, target);
        if (http2) {
            Http2Caller.serve(caller.channel(), caller.limits(), acceptor);
        } else {
            Http1Caller.serve(caller.channel(), caller.limits(), acceptor);
        }
    }

    @Override
    public void head(HttpMessage message, boolean end) {
        HttpRequest head = (HttpRequest) message;
        method = head.method();
        caller.decoderMemory().cameOut(0);
        try {
            Request request =
                    target == null ? Requests.proxied(head, end) : Requests.inside(target, head, end, recorder);
            recorder.request(request);
            RequestBody body =
                    new RequestBody(stream.channel().alloc(), caller.quota(), HttpUtil.getContentLength(head, -1L));
            if (end) {
                body.add(LastHttpContent.EMPTY_LAST_CONTENT);
            }
            long weight = HeadWeight.of(head);
            caller.quota().openStream(weight);
            call = new PendingRequest(caller, stream, head, weight, request, body, end, recorder);
            if (DoctorEndpoint.isAskedFor(request)) {
                DoctorEndpoint.answer(call, this::answerDoctor);
            } else {
                admitDue = true;
            }
        } catch (RejectedException | RuntimeException e) {
            onError(RejectedException.of(e));
        }
        if (end) {
            admitIfDue();
        }
    }

    private void admitIfDue() {
        if (admitDue) {
            admitDue = false;
            try {
                decision = caller.enforcer()
                        .admit(recorder, new Message.Http(requireNonNull(call).request(), target != null), this);
            } catch (RuntimeException e) {
                onError(RejectedException.of(e));
            }
        }
    }

    @Override
    public CompletableFuture<Body> body() {
        PendingRequest waiting = requireNonNull(call);
        if (canBeJudged(waiting.body())) {
            return CompletableFuture.completedFuture(waiting.body());
        }
        wantedBody = new CompletableFuture<>();
        stream.channel().config().setAutoRead(true);
        if (HttpUtil.is100ContinueExpected(waiting.head())) {
            stream.send(new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.CONTINUE), false);
            stream.flush();
        }
        return wantedBody;
    }

    private boolean canBeJudged(RequestBody body) {
        return body.complete() || body.size() > caller.loop().settings().maxBodySize();
    }

    @Override
    public void content(HttpContent content) {
        caller.decoderMemory().cameOut(content.content().readableBytes());
        if (admitDue
                && content instanceof LastHttpContent
                && requireNonNull(call).body().tryAdd(content)) {
            content.release();
            admitIfDue();
            return;
        }
        admitIfDue();
        if (forwarding != null) {
            forwarding.content(content);
            return;
        }
        try {
            if (call != null && !answered) {
                CompletableFuture<Body> wanted = wantedBody;
                call.hold(content, wanted != null);
                if (wanted != null && canBeJudged(call.body())) {
                    wantedBody = null;
                    wanted.complete(call.body());
                }
            }
        } catch (RejectedException | RuntimeException e) {
            onError(RejectedException.of(e));
        } finally {
            content.release();
        }
    }

    @Override
    public void hold(long bytes) throws RejectedException {
        requireNonNull(call).body().reserve(bytes);
    }

    @Override
    public boolean amends() {
        return true;
    }

    @Override
    public void progress(String callId, String notification) {
        PendingRequest waiting = requireNonNull(call);
        Consumer<byte[]> events = caller.loop().sessions().streamOf(caller, waiting.request());
        if (events != null) {
            events.accept(notification.getBytes(UTF_8));
            return;
        }
        if (!(stream instanceof ProgressStream)
                && ReplyFormat.namesEvents(waiting.request().headers().all("accept"))) {
            stream = ProgressStream.begin(stream, callId);
            call = waiting.answeredOn(stream);
        }
        if (stream instanceof ProgressStream begun) {
            begun.report(notification);
        }
    }

    @Override
    public boolean mayHaveGone() {
        return halfClosed;
    }

    @Override
    public void allow(Permit permit) {
        PendingRequest allowed = requireNonNull(call);
        Forwarding started = new Forwarding(allowed, permit, () -> {
            forwarding = null;
            permit.renew();
        });
        forwarding = started;
        started.start(halfClosed, caughtUp);
    }

    @Override
    public void deny(Verdict.Deny denial) {
        if (forwarding != null) {
            forwarding.fail(new RejectedException(denial));
        } else if (end() && !divert(denial)) {
            LocalReplyWriter.deny(stream, method, denial, recorder);
        }
    }

    /** A client of the 2024 transport waits for a JSON-RPC reply on its event stream, and ignores the POST's own. */
    private boolean divert(Verdict.Deny denial) {
        boolean inJsonRpc = denial.denial() instanceof Denial.ToolError || denial.denial() instanceof Denial.RpcError;
        Consumer<byte[]> events = inJsonRpc
                ? caller.loop().sessions().streamOf(caller, requireNonNull(call).request())
                : null;
        if (events != null) {
            LocalReplyWriter.send(stream, method, ACCEPTED, recorder.record(denial, ACCEPTED.status()), false);
            events.accept(LocalReply.of(denial.denial()).body().getBytes(UTF_8));
        }
        return events != null;
    }

    private void answerDoctor(LocalReply reply, Decision checkup) {
        if (end()) {
            LocalReplyWriter.send(stream, method, reply, recorder.record(checkup, reply.status()), false);
        }
    }

    /** Lets go of the request, and says whether it is still to be answered. */
    private boolean end() {
        if (answered) {
            return false;
        }
        answered = true;
        if (call != null) {
            call.release();
        }
        return true;
    }

    @Override
    public void readComplete() {
        admitIfDue();
        caughtUp = true;
        if (forwarding != null) {
            forwarding.readComplete();
        }
    }

    @Override
    public void writabilityChanged() {
        if (forwarding != null) {
            forwarding.writabilityChanged();
        }
    }

    @Override
    public void halfClosed() {
        admitIfDue();
        halfClosed = true;
        if (forwarding != null) {
            forwarding.halfClosed();
        } else if (decision != null && decision.awaitsApproval()) {
            decision.interrupt(RejectedException.hungUp().denial());
        }
    }

    @Override
    public void onError(RejectedException cause) {
        admitIfDue(); // the record names the rules that the head reached

        if (forwarding == null && decision != null) {
            decision.interrupt(cause.denial());
        } else {
            deny(cause.denial());
        }
    }
}

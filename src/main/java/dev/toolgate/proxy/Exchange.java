package dev.toolgate.proxy;

import dev.toolgate.net.Body;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.CredentialPlan;
import dev.toolgate.policy.Evaluation;
import dev.toolgate.policy.Request;
import dev.toolgate.policy.TunnelPlan;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.proxy.origin.Route;
import dev.toolgate.proxy.wire.Deadline;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.HeadWeight;
import dev.toolgate.proxy.wire.HttpStream;
import dev.toolgate.proxy.wire.RejectedException;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.concurrent.Future;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Every request's way from its head to a decision, however it reached the gateway. Nothing here talks to an origin:
 * only a decision to forward makes a {@link Forwarding}.
 */
final class Exchange implements HttpStream.Listener {
    /** Reading more than this would keep the loop's other connections waiting, so it is done on another thread. */
    static final int JUDGE_ON_THE_LOOP = 256 * 1024;

    private enum Stage {
        NEW,
        ROUTING,
        AWAITING_BODY,
        JUDGING,
        FORWARDING,
        OVER
    }

    private final ClientConnection caller;
    private final HttpStream stream;
    private final @Nullable TunnelTarget target;
    private final DecisionRecorder recorder;
    private final Deadline bodyDeadline;
    private volatile Stage stage = Stage.NEW;
    private HttpMethod method = HttpMethod.GET;
    private @Nullable PendingRequest call;
    private @Nullable Judging judging;
    private @Nullable Forwarding forwarding;
    private boolean halfClosed;
    private boolean caughtUp;

    /** The rules that a call matched, and what they were looked up with. */
    private record Judging(CallerPolicy policy, Route route, Evaluation evaluation) {}

    /** @param target null for a request to the proxy itself */
    Exchange(ClientConnection caller, HttpStream stream, @Nullable TunnelTarget target) {
        this.caller = caller;
        this.stream = stream;
        this.target = target;
        this.recorder = new DecisionRecorder(caller, DecisionRecord.Kind.REQUEST);
        this.bodyDeadline = new Deadline(caller.loop().executor());
    }

    @Override
    public void head(HttpMessage message, boolean end) {
        HttpRequest head = (HttpRequest) message;
        method = head.method();
        caller.decoderMemory().cameOut(0);
        try {
            Request request = target == null ? Requests.proxied(head) : Requests.inside(target, head, recorder);
            recorder.request(request);
            RequestBody body =
                    new RequestBody(stream.channel().alloc(), caller.quota(), HttpUtil.getContentLength(head, -1L));
            if (end) {
                body.add(LastHttpContent.EMPTY_LAST_CONTENT);
            }
            long weight = HeadWeight.of(head);
            caller.quota().openStream(weight);
            call = new PendingRequest(caller, stream, head, weight, request, body, end, recorder);
            route(call);
        } catch (RejectedException | RuntimeException e) {
            onError(RejectedException.of(e));
        }
    }

    private void route(PendingRequest call) {
        stage = Stage.ROUTING;
        CallerPolicy policy = recorder.lookUpCaller();
        if (DoctorEndpoint.isAskedFor(call.request())) {
            Futures.then(DoctorEndpoint.answer(call, policy), this::answerUnlessOver, this::onError);
            return;
        }
        Futures.then(
                caller.loop().router().route(policy, call.request().authority(), recorder),
                route -> {
                    if (stage == Stage.ROUTING) {
                        match(call, policy, route);
                    }
                },
                this::onError);
    }

    private void match(PendingRequest call, CallerPolicy policy, Route route) throws RejectedException {
        // An https URL has the gateway open the TLS, which must not get round a rule that denies TLS.
        if (target == null
                && call.request().scheme().equals("https")
                && policy.forTls(route.destination()) instanceof TunnelPlan.Close denied) {
            throw new RejectedException(denied.decision());
        }
        Evaluation evaluation = policy.match(call.request(), route.destination().aliases());
        if (!evaluation.needsBody()) {
            decided(call, route, evaluation.decide(Body.EMPTY));
            return;
        }
        stage = Stage.AWAITING_BODY;
        judging = new Judging(policy, route, evaluation);
        recorder.reached(evaluation::tooLarge); // the refusal by the first rule that needs the body
        if (isTooLarge(call, judging)) {
            return;
        }
        if (call.body().complete()) {
            judge(call, judging);
            return;
        }
        stream.channel().config().setAutoRead(true);
        if (HttpUtil.is100ContinueExpected(call.head())) {
            stream.send(new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.CONTINUE), false);
            stream.flush();
        }
    }

    @Override
    public void content(HttpContent content) {
        caller.decoderMemory().cameOut(content.content().readableBytes());
        if (forwarding != null) {
            forwarding.content(content);
            return;
        }
        try {
            if (call != null && stage != Stage.OVER) {
                call.hold(content, stage == Stage.AWAITING_BODY);
                if (judging != null && stage == Stage.AWAITING_BODY) {
                    grew(call, judging);
                }
            }
        } catch (RejectedException | RuntimeException e) {
            onError(RejectedException.of(e));
        } finally {
            content.release();
        }
    }

    private void grew(PendingRequest call, Judging judging) {
        if (isTooLarge(call, judging) || !call.body().complete()) {
            return;
        }
        // A caller cannot keep an old policy by starting a request and finishing it late.
        if (caller.policy().equals(judging.policy())) {
            judge(call, judging);
        } else {
            route(call);
        }
    }

    /** Decides at once on a body that is past the limit. */
    private boolean isTooLarge(PendingRequest call, Judging judging) {
        boolean tooLarge = call.body().leastSize() > caller.loop().settings().maxBodySize();
        if (tooLarge) {
            decided(call, judging.route(), judging.evaluation().tooLarge());
        }
        return tooLarge;
    }

    private void judge(PendingRequest call, Judging judging) {
        RequestBody body = call.body();
        if (body.size() <= JUDGE_ON_THE_LOOP && !call.head().headers().contains(HttpHeaderNames.CONTENT_ENCODING)) {
            decided(
                    call,
                    judging.route(),
                    judging.evaluation().decide(body, caller.loop().ledger()));
            return;
        }
        stage = Stage.JUDGING;
        bodyDeadline.cancel();
        Future<Decision> decision = Futures.on(
                caller.loop().executor(),
                CompletableFuture.supplyAsync(
                        () -> stage == Stage.OVER
                                ? RejectedException.hungUp().decision()
                                : judging.evaluation()
                                        .decide(body, caller.loop().ledger()),
                        caller.quota().judge()));
        decision.addListener(done -> {
            if (stage == Stage.OVER) {
                call.release(); // put off until now, as the judge was still reading the body
            } else {
                stage = Stage.ROUTING;
                Futures.then(decision, judged -> decided(call, judging.route(), judged), this::onError);
            }
        });
    }

    private void decided(PendingRequest call, Route route, Decision decision) {
        recorder.reached(() -> decision);
        CredentialPlan injections = CredentialPlan.of(decision);
        if (injections == null) {
            act(call, route, decision);
            return;
        }
        stage = Stage.ROUTING;
        Futures.then(
                Futures.on(caller.loop().executor(), caller.loop().credentials().complete(injections)),
                completed -> {
                    if (stage == Stage.ROUTING) {
                        act(call, route, completed);
                    }
                },
                this::onError);
    }

    private void act(PendingRequest call, Route route, Decision decision) {
        if (!decision.forwards()) {
            answer(caller.loop().sessions().divert(call, decision));
            return;
        }
        stage = Stage.FORWARDING;
        bodyDeadline.cancel();
        forwarding = new Forwarding(call, route, decision);
        forwarding.start(halfClosed);
        if (caughtUp && !call.body().complete()) {
            forwarding.readComplete(); // it came while the route was looked up
        }
    }

    @Override
    public void readComplete() {
        caughtUp = true;
        if (forwarding != null) {
            forwarding.readComplete();
        } else if (stage != Stage.OVER && call != null && !call.body().complete() && !bodyDeadline.isSet()) {
            bodyDeadline.set(caller.loop().limits().bodyTimeout(), this::bodyTimedOut);
        }
    }

    private void bodyTimedOut() {
        onError(RejectedException.blocked(
                Reason.CALLER_TIMEOUT, 408, "the request's body came too slowly (--body-timeout)"));
    }

    @Override
    public void writabilityChanged() {
        if (forwarding != null) {
            forwarding.writabilityChanged();
        }
    }

    @Override
    public void halfClosed() {
        halfClosed = true;
        if (forwarding != null) {
            forwarding.halfClosed();
        }
    }

    @Override
    public void onError(RejectedException cause) {
        if (forwarding != null) {
            forwarding.fail(cause);
        } else {
            answerUnlessOver(cause.decision());
        }
    }

    private void answerUnlessOver(Decision decision) {
        if (stage != Stage.OVER) {
            answer(decision);
        }
    }

    private void answer(Decision decision) {
        if (call != null && stage != Stage.JUDGING) {
            call.release();
        }
        stage = Stage.OVER;
        bodyDeadline.cancel();
        LocalReplyWriter.send(stream, method, decision, recorder);
    }
}

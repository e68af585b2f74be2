package dev.toolgate.extproc;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Ints;
import com.google.protobuf.ByteString;
import dev.toolgate.enforce.DecisionRecorder;
import dev.toolgate.enforce.Front;
import dev.toolgate.enforce.PendingDecision;
import dev.toolgate.enforce.Permit;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Body;
import dev.toolgate.policy.Known;
import dev.toolgate.policy.Message;
import dev.toolgate.policy.Progress;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Request;
import dev.toolgate.proxy.client.LoopContext;
import dev.toolgate.proxy.http.LocalReply;
import dev.toolgate.proxy.http.Requests;
import dev.toolgate.proxy.limit.Quotas;
import dev.toolgate.proxy.limit.Reservation;
import dev.toolgate.proxy.wire.HeadWeight;
import io.envoyproxy.envoy.config.core.v3.HeaderMap;
import io.envoyproxy.envoy.extensions.filters.http.ext_proc.v3.ProcessingMode.BodySendMode;
import io.envoyproxy.envoy.service.ext_proc.v3.CommonResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.TrailersResponse;
import io.grpc.Status;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import java.io.InputStream;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The enforcer's front for one request that Envoy holds. An answer that lets it go takes a {@link Permit}. */
final class EnvoyExchange implements Front {
    private static final Verdict.Deny CANNOT_INSPECT = Verdict.Deny.blocked(
            Reason.NOT_INSPECTABLE, 403, "a rule must see inside this tunnel, and Envoy would pass it on unread");
    private static final String NO_BODY =
            "its " + BodyModes.OVERRIDES + ", and a body must fit per_connection_buffer_limit_bytes";

    private final ProcessStream stream;
    private final LoopContext loop;
    private final Duration callerWait;
    private final BodyModes modes;
    private final EnvoyCaller caller;
    private final DecisionRecorder recorder;
    private final Reservation memory;

    private @Nullable EnvoyRequest call;
    private @Nullable PendingDecision decision;
    private @Nullable CompletableFuture<Body> body;
    private @Nullable Permit permit;
    private @Nullable EnvoyReply reply;
    private Runnable onPolicyChange = () -> {};
    private long charged;
    private boolean askedForBody;
    private boolean skippedUpgradeBody;
    private boolean over;

    EnvoyExchange(ProcessStream stream, ProcessingRequest first, LoopContext loop, Quotas quotas, Duration callerWait) {
        this.stream = stream;
        this.loop = loop;
        this.callerWait = callerWait;
        this.modes = new BodyModes(first);
        this.caller = new EnvoyCaller(Attributes.of(first), loop, quotas);
        boolean connect = HeaderMaps.pseudo(first.getRequestHeaders().getHeaders(), ":method")
                .equals("CONNECT");
        this.recorder = new DecisionRecorder(
                loop.records(), caller, connect ? DecisionRecord.Kind.TUNNEL : DecisionRecord.Kind.REQUEST);
        this.memory = new Reservation(caller.quota());
    }

    void receive(ProcessingRequest message) {
        try {
            if (call == null) {
                begin(message);
            } else if (reply == null) {
                takeBody(message, call);
            } else if (message.hasRequestBody()) {
                stream.answer(ProcessingResponse.newBuilder()
                        .setRequestBody(modes.unchanged(message.getRequestBody(), true)));
            } else if (message.hasRequestTrailers()) {
                stripTrailers(message.getRequestTrailers().getTrailers(), call);
            } else {
                reply.receive(message);
            }
        } catch (RejectedException | RuntimeException e) {
            fail(RejectedException.of(e));
        }
    }

    private void begin(ProcessingRequest message) throws RejectedException {
        if (!message.hasRequestHeaders()) {
            throw RejectedException.failed(
                    Reason.ENVOY_FAILED,
                    Math.max(ownStatus(message), 400),
                    "Envoy sent no request head: it refused the request itself, or its request_header_mode is SKIP");
        }
        EnvoyRequest request = EnvoyRequest.read(message, caller, recorder);
        if (message.getObservabilityMode()) {
            throw BodyModes.failure("Envoy lets every request go unjudged, as its observability_mode is on");
        }
        caller.quota().openStream(HeadWeight.of(request.head()));
        call = request;
        if (callerWait.isZero() || caller.policy().pod() != null) {
            judge(request);
            return;
        }
        // A new Pod can call before the news of it arrives.
        stream.expectWithin(callerWait, () -> judge(request));
        onPolicyChange = () -> {
            if (caller.policy().pod() != null) {
                judge(request);
            }
        };
    }

    private void judge(EnvoyRequest request) {
        stream.expectNothing();
        onPolicyChange = () -> {};
        if (request.request() != null) {
            // As for a whole URL, no tunnel has been judged, so the rules for TLS apply here.
            admit(new Message.Http(request.request(), false));
            return;
        }
        // Nothing says what a CONNECT will carry, so it must be allowed both as TLS and as other bytes.
        PendingDecision asTls = loop.enforcer()
                .preview(caller, new Message.Tunnel(request.authority(), true), outcome -> {
                    recorder.update(outcome.known());
                    if (!(outcome instanceof Progress.Done done)) {
                        deny(CANNOT_INSPECT);
                    } else if (done.verdict() instanceof Verdict.Deny denial) {
                        deny(denial);
                    } else {
                        admit(new Message.Tunnel(request.authority(), false));
                    }
                });
        decision = requireNonNullElse(decision, asTls);
    }

    private void admit(Message message) {
        decision = loop.enforcer().admit(recorder, message, this);
    }

    @Override
    public CompletableFuture<Body> body() {
        if (body == null) {
            try {
                body = askForBody(requireNonNull(call));
            } catch (RejectedException e) {
                body = CompletableFuture.failedFuture(e);
            }
        }
        return body;
    }

    private CompletableFuture<Body> askForBody(EnvoyRequest request) throws RejectedException {
        if (request.bodiless()) {
            return CompletableFuture.completedFuture(Body.EMPTY);
        }
        if (request.declaredSize() > loop.settings().maxBodySize()) {
            return CompletableFuture.completedFuture(new Received(ByteString.EMPTY, request.declaredSize()));
        }
        if (request.head().headers().contains(HttpHeaderNames.UPGRADE)) {
            // What follows its head has no end, so only rules that can do without a body let it pass.
            skippedUpgradeBody = true;
            return CompletableFuture.completedFuture(new Received(ByteString.EMPTY, Long.MAX_VALUE));
        }
        if (!modes.buffersRequests()) {
            modes.requireOverrides();
        }
        hold(Math.max(0, request.declaredSize()));
        askedForBody = true;
        stream.answer(ProcessingResponse.newBuilder()
                .setRequestHeaders(
                        Answers.toHead(modes.buffersRequests() ? CommonResponse.newBuilder() : EnvoyRequest.hold()))
                .setModeOverride(BodyModes.override(BodySendMode.BUFFERED, BodySendMode.NONE)));
        return new CompletableFuture<>();
    }

    private void takeBody(ProcessingRequest message, EnvoyRequest request) throws RejectedException {
        if (ownStatus(message) == 413) {
            throw RejectedException.blocked(
                    Reason.BODY_TOO_LARGE, 413, "the body is over Envoy's per_connection_buffer_limit_bytes");
        }
        if (!message.hasRequestBody()) {
            throw BodyModes.failure("Envoy did not send the body that a rule needs: " + NO_BODY);
        }
        ByteString bytes = message.getRequestBody().getBody();
        modes.received(message.getRequestBody(), request.declaredSize());
        hold(Math.max(0, bytes.size() - Math.max(0, request.declaredSize())));
        requireNonNull(body).complete(new Received(bytes, bytes.size()));
    }

    /** The status of a reply that Envoy made itself, or 0. */
    private static int ownStatus(ProcessingRequest message) {
        return requireNonNullElse(
                Ints.tryParse(HeaderMaps.pseudo(message.getResponseHeaders().getHeaders(), ":status")), 0);
    }

    @Override
    public void hold(long bytes) throws RejectedException {
        memory.resize(charged + bytes);
        charged += bytes;
    }

    @Override
    public boolean amends() {
        return true;
    }

    @Override
    public void allow(Permit given) {
        EnvoyRequest allowed = requireNonNull(call);
        permit = given;
        ProcessingResponse.Builder answer = ProcessingResponse.newBuilder();
        // Envoy gets one address and cannot try another, so it gets the family that is likelier to work.
        List<InetAddress> addresses = given.route().addresses();
        addresses.stream()
                .filter(Inet4Address.class::isInstance)
                .findFirst()
                .or(() -> addresses.stream().findFirst())
                .ifPresent(address -> {
                    given.connectedTo(address);
                    answer.setDynamicMetadata(
                            Answers.pin(address, allowed.authority().port()));
                });
        EnvoyReply awaited = new EnvoyReply(stream, modes, caller, allowed, given, this::fail);
        reply = awaited;
        if (awaited.isNeeded()) {
            try {
                modes.requireOverrides();
            } catch (RejectedException e) {
                fail(e);
                return;
            }
        }
        CommonResponse.Builder changes = allowed.changes(given, askedForBody && !modes.buffersRequests());
        if (askedForBody) {
            answer.setRequestBody(Answers.toBody(changes));
        } else {
            answer.setRequestHeaders(Answers.toHead(changes));
            if (awaited.isNeeded()
                    || given.isAudited()
                    || (!allowed.bodiless() && !given.changes().isEmpty())) {
                answer.setModeOverride(BodyModes.override(BodySendMode.NONE, BodySendMode.NONE));
            }
        }
        body = null;
        memory.release();
        charged = 0;
        onPolicyChange = given.recheck(
                () -> awaited.underWay(!allowed.bodiless() && !askedForBody), why -> fail(new RejectedException(why)));
        stream.expectWithin(loop.settings().limits().replyTimeout(), () -> replyTimedOut(awaited));
        stream.answer(answer);
    }

    /** Envoy may still be sending the request, so only a reply that a rule needs is worth failing it for. */
    private void replyTimedOut(EnvoyReply awaited) {
        if (awaited.isNeeded()) {
            fail(RejectedException.failed(Reason.ORIGIN_TIMEOUT, 504, "Envoy sent no reply in time (--reply-timeout)"));
        } else {
            abandoned();
            stream.close(modes.isFullDuplex() ? Status.DEADLINE_EXCEEDED : Status.OK);
        }
    }

    private void stripTrailers(HeaderMap map, EnvoyRequest request) {
        HttpHeaders sent = HeaderMaps.fields(map);
        HttpHeaders kept = sent.copy();
        Requests.stripTrailers(kept, request.head(), requireNonNull(permit).changes());
        stream.answer(ProcessingResponse.newBuilder()
                .setRequestTrailers(
                        TrailersResponse.newBuilder().setHeaderMutation(HeaderMaps.difference(sent, kept))));
    }

    @Override
    public void inspect(Known known) {
        deny(CANNOT_INSPECT);
    }

    @Override
    public void deny(Verdict.Deny cause) {
        if (!end()) {
            return;
        }
        Verdict.Deny denial = explain(cause);
        LocalReply answer = LocalReply.of(denial.denial());
        Request request = call == null ? null : call.request();
        if (answer.status() == 200 && request != null && loop.sessions().streamOf(caller, request) != null) {
            // A client of the 2024 transport waits on its event stream, to which Envoy lets nothing be added.
            answer = new LocalReply(403, answer.headers(), answer.body());
        }
        Reason reason = denial.decision().reason();
        String id = recorder.record(denial, reason == Reason.CALLER_HUNG_UP ? 0 : answer.status());
        stream.finish(Answers.immediate(answer, reason, id));
    }

    /** Adds what only this front knows of the cause. */
    private Verdict.Deny explain(Verdict.Deny cause) {
        Decision why = cause.decision();
        if (why.reason() == Reason.CALLER_TIMEOUT) {
            return cause.withDecision(why.withDetail(why.detail() + ", or Envoy withheld it: " + NO_BODY));
        }
        boolean neededBody = why.reason() == Reason.BODY_TOO_LARGE || why.reason() == Reason.CALLOUT_FAILED;
        return skippedUpgradeBody && neededBody ? CANNOT_INSPECT.withRulesOf(cause) : caller.explain(cause);
    }

    private void fail(RejectedException cause) {
        if (over) {
            return;
        }
        Verdict.Deny denial = cause.denial();
        if (permit != null) {
            if (reply != null && reply.hasBegun() && denial.decision().result() == Result.BLOCKED) {
                recorder.recordCut(denial);
            }
            denial = permit.failure(denial);
        } else if (decision != null) {
            decision.interrupt(denial);
        }
        deny(denial);
    }

    void policyChanged() {
        caller.policyChanged();
        if (!over) {
            onPolicyChange.run();
        }
    }

    /** A drain has run out of time. */
    void cut() {
        caller.cut();
        if (reply != null && reply.hasBegun()) {
            policyChanged();
        }
        fail(RejectedException.failed(
                Reason.DRAIN_TIMEOUT, 503, "the gateway stopped before this ended (--drain-timeout)"));
    }

    /** Nothing more will come from Envoy, which never says why. */
    void abandoned() {
        if (over) {
            return;
        }
        if (reply != null) {
            reply.abandoned();
            end();
        } else if (askedForBody && body != null && !body.isDone()) {
            fail(RejectedException.failed(
                    Reason.CALLER_HUNG_UP, 400, "the caller hung up, or Envoy withheld the body: " + NO_BODY));
        } else {
            fail(RejectedException.failed(
                    Reason.CALLER_HUNG_UP, 400, "the caller hung up, or Envoy's message_timeout passed"));
        }
    }

    /** Lets go of everything, and says whether this is the first time. */
    private boolean end() {
        if (over) {
            return false;
        }
        over = true;
        if (decision != null) {
            decision.cancel();
        }
        if (reply != null) {
            reply.close();
        }
        memory.release();
        if (call != null) {
            caller.quota().closeStream(HeadWeight.of(call.head()));
        }
        caller.release();
        return true;
    }

    /** Of a body that is over the limit, only the size is known. */
    private record Received(ByteString content, long size) implements Body {
        @Override
        public InputStream open() {
            return content.newInput();
        }
    }
}

package dev.toolgate.extproc;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.protobuf.ByteString;
import dev.toolgate.enforce.Permit;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.enforce.ReplyReview;
import dev.toolgate.mcp.ReplyFormat;
import dev.toolgate.policy.Message;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.ReplyMode;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Request;
import dev.toolgate.proxy.limit.Flow;
import dev.toolgate.proxy.limit.Reservation;
import dev.toolgate.proxy.reply.ReplyCalloutHandler;
import dev.toolgate.proxy.reply.ReplyFilterHandler;
import dev.toolgate.proxy.wire.HttpStream;
import dev.toolgate.proxy.wire.Statuses;
import io.envoyproxy.envoy.config.core.v3.HeaderMap;
import io.envoyproxy.envoy.extensions.filters.http.ext_proc.v3.ProcessingMode.BodySendMode;
import io.envoyproxy.envoy.service.ext_proc.v3.CommonResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.HeaderMutation;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpBody;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.TrailersResponse;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Passes a reply from Envoy through the proxy's own callouts and filters, and answers each message with what came out.
 * If they hold the head back, Envoy is asked for the whole body. If they let it go, Envoy is asked for each part.
 */
final class EnvoyReply implements HttpStream.Listener, Flow {
    private static final CompletableFuture<?> ALWAYS = CompletableFuture.completedFuture(null);

    private enum Phase {
        AWAITING_HEAD,
        HEAD,
        BUFFERED,
        STREAMED,
        UNREAD,
        CLOSED
    }

    private final ProcessStream stream;
    private final BodyModes modes;
    private final EnvoyRequest call;
    private final Permit permit;
    private final Duration bodyTimeout;
    private final Consumer<RejectedException> failed;
    private final Reservation memory;
    private final @Nullable ReplyFilterHandler guarded;
    private final @Nullable ReplyCalloutHandler reviewed;
    private final HttpStream.Listener entry;

    private Phase phase = Phase.AWAITING_HEAD;

    /** The message that is waiting for its answer. */
    private @Nullable ProcessingRequest due;

    private HttpHeaders sent = EmptyHttpHeaders.INSTANCE;
    private int sentStatus;
    private @Nullable HttpResponse shown;
    private ByteString output = ByteString.EMPTY;
    private boolean outputEnded;
    private boolean busy;
    private boolean begun;
    private boolean sawBody;

    EnvoyReply(
            ProcessStream stream,
            BodyModes modes,
            EnvoyCaller caller,
            EnvoyRequest call,
            Permit permit,
            Consumer<RejectedException> failed) {
        this.stream = stream;
        this.modes = modes;
        this.call = call;
        this.permit = permit;
        this.failed = failed;
        this.bodyTimeout = caller.loop().settings().limits().replyTimeout();
        this.memory = new Reservation(caller.quota());
        Request request = call.request();
        guarded = request == null || permit.replyMode() == ReplyMode.NONE
                ? null
                : new ReplyFilterHandler(
                        caller, permit.openReplyGate(request), permit.replyMode() == ReplyMode.FILTER, this, this);
        HttpStream.Listener toCaller = guarded == null ? this : guarded;
        ReplyReview review = request == null ? null : permit.openReplyReview(request);
        reviewed = review == null
                ? null
                : new ReplyCalloutHandler(caller, review, call.head().method(), toCaller, this);
        entry = reviewed == null ? toCaller : reviewed;
    }

    /** Whether a rule must see the reply. */
    boolean isNeeded() {
        return guarded != null || reviewed != null;
    }

    /** Whether the caller has its head, and the request its record. */
    boolean hasBegun() {
        return begun;
    }

    /** What a new policy has to judge. */
    Message underWay(boolean bodyUnread) {
        Request request = call.request();
        return request == null
                ? new Message.Tunnel(call.authority(), false)
                : new Message.Streaming(
                        request, bodyUnread && !begun, begun && isEvents() && permit.replyMode() != ReplyMode.FILTER);
    }

    private boolean isEvents() {
        return ReplyFormat.namesEvents(sent.getAll(HttpHeaderNames.CONTENT_TYPE));
    }

    void receive(ProcessingRequest message) throws RejectedException {
        stream.expectNothing();
        if (phase == Phase.AWAITING_HEAD && message.hasResponseHeaders()) {
            takeHead(message);
        } else if (phase == Phase.UNREAD && message.hasResponseBody()) {
            stream.answer(
                    ProcessingResponse.newBuilder().setResponseBody(modes.unchanged(message.getResponseBody(), false)));
        } else if ((phase == Phase.BUFFERED || phase == Phase.STREAMED) && message.hasResponseBody()) {
            takeBody(message);
        } else if (begun && message.hasResponseTrailers()) {
            stream.finish(ProcessingResponse.newBuilder().setResponseTrailers(TrailersResponse.getDefaultInstance()));
        } else if (phase == Phase.AWAITING_HEAD
                && !isNeeded()
                && (message.hasResponseBody() || message.hasResponseTrailers())) {
            begin(0); // Envoy skips the heads of replies, and sends the rest
            phase = Phase.UNREAD;
            receive(message);
        } else {
            throw BodyModes.failure("Envoy sent "
                    + Ascii.toLowerCase(message.getRequestCase().name()) + " out of turn: its " + BodyModes.OVERRIDES);
        }
    }

    private void takeHead(ProcessingRequest message) throws RejectedException {
        HeaderMap map = message.getResponseHeaders().getHeaders();
        HttpResponse head;
        try {
            sent = HeaderMaps.fields(map);
            sentStatus = Integer.parseInt(HeaderMaps.pseudo(map, ":status"));
            head = new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.valueOf(sentStatus), sent.copy());
        } catch (IllegalArgumentException e) {
            throw RejectedException.failed(
                    Reason.ORIGIN_FAILED, 502, "the reply's head is malformed: " + RejectedException.complaint(e));
        }
        phase = Phase.HEAD;
        due = message;
        entry.head(head, message.getResponseHeaders().getEndOfStream());
        readComplete();
    }

    private void takeBody(ProcessingRequest message) throws RejectedException {
        HttpBody part = message.getResponseBody();
        if (phase == Phase.BUFFERED && !modes.isWholeReply(part)) {
            throw BodyModes.failure(
                    "Envoy sent a part of the reply: its response_body_mode must be NONE, and " + BodyModes.OVERRIDES);
        }
        sawBody = true;
        due = message;
        ByteBuf bytes = Unpooled.wrappedBuffer(part.getBody().asReadOnlyByteBuffer());
        entry.content(
                part.getEndOfStream() || phase == Phase.BUFFERED
                        ? new DefaultLastHttpContent(bytes)
                        : new DefaultHttpContent(bytes));
        entry.readComplete();
        readComplete();
    }

    @Override
    public void head(HttpMessage head, boolean end) {
        shown = (HttpResponse) head;
        outputEnded = end;
    }

    @Override
    public void content(HttpContent content) {
        try {
            if (phase != Phase.CLOSED) {
                memory.resize((long) output.size() + content.content().readableBytes());
                output = output.concat(ByteString.copyFrom(content.content().nioBuffer()));
                outputEnded = content instanceof LastHttpContent;
            }
        } catch (RejectedException full) {
            onError(full);
        } finally {
            content.release();
        }
    }

    /** Answers, once the handlers have done all that they can with the last message. */
    @Override
    public void readComplete() {
        ProcessingRequest message = due;
        if (message == null || busy || phase == Phase.CLOSED) {
            return;
        }
        if (phase == Phase.HEAD
                && shown == null
                && reviewed != null
                && isEvents()
                && requireNonNull(call.request()).opensStream()) {
            return; // such a stream never ends, so its callouts are about to judge it without its body
        }
        due = null;
        if (phase != Phase.HEAD) {
            answerBody(message.getResponseBody());
        } else if (shown == null) {
            askForWholeBody();
        } else {
            answerHead(shown, message.getResponseHeaders().getEndOfStream());
        }
    }

    private void askForWholeBody() {
        phase = Phase.BUFFERED;
        HeaderMutation.Builder untilJudged = HeaderMutation.newBuilder();
        if (!modes.buffersReplies()) {
            HeaderMaps.set(untilJudged, ":status", "502"); // what the caller gets if Envoy ignores the override
            sentStatus = 502;
        }
        stream.expectWithin(
                bodyTimeout,
                () -> onError(RejectedException.failed(
                        Reason.ORIGIN_TIMEOUT, 504, "Envoy sent no body for the reply in time (--reply-timeout)")));
        stream.answer(ProcessingResponse.newBuilder()
                .setResponseHeaders(Answers.toHead(Answers.change(untilJudged, null)))
                .setModeOverride(BodyModes.override(BodySendMode.NONE, BodySendMode.BUFFERED)));
    }

    private void answerHead(HttpResponse head, boolean bodiless) {
        boolean replaced = outputEnded && !(bodiless && output.isEmpty());
        ProcessingResponse.Builder answer = ProcessingResponse.newBuilder()
                .setResponseHeaders(Answers.toHead(release(head, replaced ? takeOutput() : null)));
        boolean read = !outputEnded && guarded != null && guarded.readsBody();
        phase = read ? Phase.STREAMED : Phase.UNREAD;
        if (read || (!outputEnded && isEvents())) {
            // Waiting for its trailers keeps an unread event stream within reach of a change of policy.
            stream.answer(answer.setModeOverride(
                    BodyModes.override(BodySendMode.NONE, read ? BodySendMode.STREAMED : BodySendMode.NONE)));
        } else if (modes.isFullDuplex()) {
            stream.answer(answer);
        } else {
            stream.finish(answer);
        }
    }

    private void answerBody(HttpBody part) {
        ByteString bytes = takeOutput();
        ByteString changed = bytes.equals(part.getBody()) ? null : bytes;
        boolean whole = phase == Phase.BUFFERED;
        ProcessingResponse.Builder answer = ProcessingResponse.newBuilder()
                .setResponseBody(Answers.toBody(
                        whole
                                ? release(requireNonNull(shown), changed)
                                : Answers.change(HeaderMutation.newBuilder(), changed)));
        if (whole || part.getEndOfStream()) {
            stream.finish(answer);
        } else {
            stream.answer(answer);
        }
    }

    /** Completes the record, and says how Envoy must change the head that it holds. */
    private CommonResponse.Builder release(HttpResponse head, @Nullable ByteString body) {
        int status = head.status().code();
        begin(status);
        if (body != null && Statuses.hasBody(call.head().method(), head.status())) {
            HttpUtil.setContentLength(head, body.size());
        }
        HeaderMutation.Builder mutation = HeaderMaps.difference(sent, head.headers());
        if (status != sentStatus) {
            HeaderMaps.set(mutation, ":status", Integer.toString(status));
        }
        return Answers.change(mutation, body);
    }

    private void begin(int status) {
        begun = true;
        permit.finish(status);
    }

    private ByteString takeOutput() {
        ByteString taken = output;
        output = ByteString.EMPTY;
        memory.release();
        return taken;
    }

    /** Records what became of the request, now that nothing more will come. */
    void abandoned() {
        Verdict.Deny unseen = permit.failure(Verdict.Deny.failed(
                Reason.ENVOY_FAILED,
                502,
                "Envoy did not send the reply that a rule needs. Either one side hung up, or its " + BodyModes.OVERRIDES
                        + ", and a body must fit per_connection_buffer_limit_bytes"));
        boolean hungUp = phase == Phase.AWAITING_HEAD && modes.isOverridden();
        if (!begun && isNeeded() && !hungUp) {
            permit.recorder().record(unseen, 0);
        } else if (!begun) {
            permit.finish(0);
        } else if (phase == Phase.STREAMED && !sawBody && !modes.sendsReplies()) {
            permit.recorder().note(unseen.decision(), sentStatus);
        }
    }

    @Override
    public void onError(RejectedException cause) {
        failed.accept(cause);
    }

    @Override
    public CompletableFuture<?> room() {
        return ALWAYS;
    }

    @Override
    public void hold(boolean busy) {
        this.busy = busy;
    }

    @Override
    public int windowOnHold() {
        return 0;
    }

    void close() {
        phase = Phase.CLOSED;
        if (reviewed != null) {
            reviewed.close();
        }
        if (guarded != null) {
            guarded.close();
        }
        memory.release();
    }
}

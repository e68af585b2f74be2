package dev.toolgate.proxy;

import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Destination;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.ReplyMode;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.proxy.origin.OriginPool;
import dev.toolgate.proxy.origin.Route;
import dev.toolgate.proxy.wire.Deadline;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.HttpStream;
import dev.toolgate.proxy.wire.OriginConnection;
import dev.toolgate.proxy.wire.OriginStream;
import dev.toolgate.proxy.wire.RejectedException;
import dev.toolgate.proxy.wire.Statuses;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.LastHttpContent;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Carries an allowed request to its origin and the reply back, each part as it comes. */
final class Forwarding {
    private static final int MAX_ATTEMPTS = 3;

    /**
     * A caller that stops sending has either hung up or half-closed, and only a write tells which. HTTP/1.1 passes
     * the doubt on to the origin; HTTP/2 cannot. These are how long the origin may then stay silent.
     */
    private static final Duration SILENCE_ONCE_TOLD = Duration.ofSeconds(30);

    private static final Duration SILENCE_UNTOLD = Duration.ofSeconds(1);

    private final PendingRequest call;
    private final Route route;
    private final Decision decision;
    private final OriginRequest request;
    private final Upload upload;
    private final Deadline deadline;
    private final Runnable review;
    private final ReplyMode replyMode;
    private @Nullable ReplyFilterHandler guarded;
    private @Nullable String replyType;
    private @Nullable Attempt attempt;
    private int attempts;
    private boolean halfClosed;
    private boolean caughtUp;
    private boolean uploadWatched;
    private boolean replying;
    private boolean replied;
    private boolean closed;

    Forwarding(PendingRequest call, Route route, Decision decision) {
        this.call = call;
        this.route = route;
        this.decision = decision;
        this.request = OriginRequest.of(call, route, decision);
        this.upload = new Upload(call, decision.changes());
        this.deadline = new Deadline(call.caller().loop().executor());
        this.review = Revocations.check(
                call.caller(), route, call.recorder(), this::objection, why -> fail(new RejectedException(why)));
        this.replyMode = Screening.replyMode(
                call.caller().policy(), call.request(), route.destination().aliases());
        if (replyMode == ReplyMode.FILTER) {
            GuardedHeaders.askForReadable(request.head().headers());
        }
    }

    private @Nullable Decision objection(CallerPolicy policy, Destination destination) {
        Decision now = Revocations.toReply(call.request()).of(policy, destination);
        if (now == null && !upload.ended()) {
            now = Revocations.toUnjudged(call.request()).of(policy, destination);
        }
        return now != null || replyType == null || replyMode == ReplyMode.FILTER
                ? now
                : Revocations.toUnfiltered(call.request(), replyType).of(policy, destination);
    }

    void start(boolean halfClosed) {
        this.halfClosed = halfClosed;
        attempts++;
        call.recorder().open(decision);
        ClientConnection caller = call.caller();
        Futures.then(
                caller.loop().pool().take(caller.address(), route, request.protocol(), () -> closed),
                this::connected,
                this::fail);
    }

    private void connected(OriginConnection connection) {
        OriginStream origin = connection.open();
        if (closed) {
            origin.close();
            return;
        }
        if (route.proxy() == null) {
            call.recorder().address(origin.address());
        }
        attempt = new Attempt(origin);
        if (replyMode != ReplyMode.NONE) {
            Screening screening = new Screening(call, route.destination());
            guarded = new ReplyFilterHandler(call, screening, replyMode == ReplyMode.FILTER, attempt, attempt.download);
        }
        origin.listen(guarded == null ? attempt : guarded);
        upload.start(origin, request.head(), refusal -> overflowed(origin.channel(), refusal));
        uploadAdvanced();
        watchUpload();
    }

    /** Only once all that has come is read does an upload show that it streams. One sent whole is never watched. */
    private void watchUpload() {
        if (!upload.ended() && caughtUp && attempt != null && !uploadWatched && !closed) {
            uploadWatched = true;
            call.caller().watch(review);
        }
    }

    void content(HttpContent content) {
        try {
            upload.add(content);
            if (upload.ended()) {
                upload.flush();
                uploadAdvanced();
            }
        } catch (RejectedException | RuntimeException e) {
            fail(RejectedException.of(e));
        }
    }

    private void uploadAdvanced() {
        if (closed || !upload.ended()) {
            return;
        }
        if (replied) {
            finish();
        } else if (halfClosed) {
            halfClosed();
        } else if (!replying) {
            deadline.set(call.caller().loop().limits().replyTimeout(), this::replyTimedOut);
        }
    }

    private void replyTimedOut() {
        fail(RejectedException.failed(
                Reason.ORIGIN_TIMEOUT, 504, route.authority() + " did not begin its reply (--reply-timeout)"));
    }

    void readComplete() {
        caughtUp = true;
        upload.flush();
        watchUpload();
    }

    void writabilityChanged() {
        if (attempt != null) {
            attempt.download.sinkWritabilityChanged();
        }
    }

    void halfClosed() {
        halfClosed = true;
        if (attempt != null && attempt.silence == null) {
            attempt.silence = attempt.origin.halfClose() ? SILENCE_ONCE_TOLD : SILENCE_UNTOLD;
            attempt.timeSilence();
        }
    }

    /** Answers if nothing has been sent yet, and otherwise cuts the reply short so that the caller can tell. */
    void fail(RejectedException cause) {
        if (closed) {
            return;
        }
        stop();
        if (attempt != null) {
            attempt.origin.abort();
        }
        if (!replying) {
            LocalReplyWriter.send(
                    call.stream(), call.head().method(), cause.decision().after(decision), call.recorder());
        } else if (cause.decision().result() == Result.BLOCKED) {
            call.recorder().recordCut(cause.decision());
            call.stream().abort();
        } else {
            call.stream().flush();
            call.stream().close();
        }
    }

    /** The last bytes of an exchange are flushed, and so counted, after it is over. */
    private void overflowed(Channel sink, RejectedException cause) {
        if (!closed) {
            fail(cause);
        } else if (sink.isActive()) {
            call.recorder().recordCut(cause.decision());
            sink.close();
        }
    }

    private void finish() {
        stop();
        if (attempt != null) {
            attempt.origin.close();
        }
        call.stream().close();
    }

    private void stop() {
        closed = true;
        deadline.cancel();
        call.caller().unwatch(review);
        if (guarded != null) {
            guarded.close();
        }
        call.release();
    }

    /** One stream to the origin, and the reply that comes on it. */
    private final class Attempt implements HttpStream.Listener {
        private final OriginStream origin;
        private final Backpressure download;
        private int status;
        private boolean watched;
        private @Nullable Duration silence;

        Attempt(OriginStream origin) {
            this.origin = origin;
            this.download = new Backpressure(
                    origin.channel(),
                    origin.window(),
                    call.stream().channel(),
                    call.caller().quota(),
                    refusal -> overflowed(call.stream().channel(), refusal));
        }

        @Override
        public void head(HttpMessage message, boolean end) {
            HttpResponse head = (HttpResponse) message;
            status = head.status().code();
            if (status == 101) {
                switchProtocols(head);
                return;
            }
            if (status == 407 && route.proxy() != null && request.protocol() == OriginPool.Protocol.PLAIN) {
                // Passed on, it would ask the sandbox for credentials that are the gateway's to give.
                fail(RejectedException.failed(
                        Reason.CONNECT_FAILED, 502, "the upstream proxy " + route.proxy() + " answered 407"));
                return;
            }
            HopByHop.strip(head.headers());
            if (!Statuses.isInterim(head.status())) {
                replying = true;
                replyType = head.headers().get(HttpHeaderNames.CONTENT_TYPE);
                deadline.cancel();
                call.recorder().record(decision, status);
            }
            upload.forget();
            call.stream().send(head, end);
            if (end) {
                ended();
            } else if (!replying) {
                download.wrote(0, call.stream().channel().newSucceededFuture()); // interim replies are not unlimited
            }
        }

        private void switchProtocols(HttpResponse head) {
            if (!request.upgrades()) {
                fail(RejectedException.failed(Reason.ORIGIN_FAILED, 502, "the origin switched protocols unasked"));
                return;
            }
            stop();
            call.recorder().record(decision, status);
            call.stream().send(head, true);
            call.stream().flush();
            call.stream().detach();
            call.caller().decoderMemory().keep(call.headWeight()); // each new policy judges the request again
            Relay.start(call.caller(), origin.detach(), call.recorder(), route, Revocations.toReply(call.request()));
        }

        @Override
        public void content(HttpContent content) {
            boolean end = content instanceof LastHttpContent;
            int bytes = content.content().readableBytes();
            download.wrote(bytes, call.stream().send(content));
            if (end) {
                ended();
            }
        }

        private void ended() {
            download.flush();
            replied = true;
            // An origin that accepts a request early may still be reading it. One that turns it down is not.
            if (!closed && (upload.ended() || status >= 300)) {
                finish();
            }
        }

        @Override
        public void readComplete() {
            download.flush();
            if (!closed) {
                timeSilence();
            }
            if (!closed && replying && !watched) {
                watched = true;
                call.caller().watch(review);
            }
        }

        private void timeSilence() {
            if (silence != null) {
                deadline.set(silence, () -> {
                    if (download.paused()) {
                        timeSilence();
                    } else {
                        fail(RejectedException.hungUp());
                    }
                });
            }
        }

        @Override
        public void writabilityChanged() {
            upload.originWritabilityChanged();
        }

        @Override
        public void onError(RejectedException cause) {
            if (origin.declined() && attempts < MAX_ATTEMPTS && upload.rewind()) {
                origin.close();
                attempt = null;
                deadline.cancel();
                start(halfClosed);
            } else {
                fail(cause);
            }
        }
    }
}

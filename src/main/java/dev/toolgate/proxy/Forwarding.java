package dev.toolgate.proxy;

import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Decision;
import dev.toolgate.policy.Destination;
import dev.toolgate.policy.Reason;
import dev.toolgate.policy.Result;
import dev.toolgate.policy.Scrutiny;
import dev.toolgate.proxy.origin.OriginPool;
import dev.toolgate.proxy.origin.Route;
import dev.toolgate.proxy.wire.Alarm;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.HttpStream;
import dev.toolgate.proxy.wire.OriginConnection;
import dev.toolgate.proxy.wire.OriginStream;
import dev.toolgate.proxy.wire.Refusal;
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

    private final Call call;
    private final Route route;
    private final Decision decision;
    private final OriginRequest request;
    private final Upload upload;
    private final Alarm alarm;
    private final Runnable review;
    private final Scrutiny scrutiny;
    private @Nullable GuardedReply guarded;
    private @Nullable String replyType;
    private @Nullable Attempt attempt;
    private int attempts;
    private boolean halfClosed;
    private boolean caughtUp;
    private boolean uploadWatched;
    private boolean replying;
    private boolean replied;
    private boolean over;

    Forwarding(Call call, Route route, Decision decision) {
        this.call = call;
        this.route = route;
        this.decision = decision;
        this.request = OriginRequest.of(call, route, decision);
        this.upload = new Upload(call, decision.changes());
        this.alarm = new Alarm(call.caller().loop().executor());
        this.review =
                Revocations.check(call.caller(), route, call.trace(), this::objection, why -> fail(new Refusal(why)));
        this.scrutiny = Screening.scrutiny(
                call.caller().policy(), call.request(), route.destination().aliases());
        if (scrutiny == Scrutiny.FILTER) {
            GuardedHeaders.askForReadable(request.head().headers());
        }
    }

    private @Nullable Decision objection(CallerPolicy policy, Destination destination) {
        Decision now = Revocations.toReply(call.request()).of(policy, destination);
        if (now == null && !upload.ended()) {
            now = Revocations.toUnjudged(call.request()).of(policy, destination);
        }
        return now != null || replyType == null || scrutiny == Scrutiny.FILTER
                ? now
                : Revocations.toUnfiltered(call.request(), replyType).of(policy, destination);
    }

    void start(boolean halfClosed) {
        this.halfClosed = halfClosed;
        attempts++;
        Caller caller = call.caller();
        Futures.then(
                caller.loop().pool().take(caller.address(), route, request.protocol(), () -> over),
                this::connected,
                this::fail);
    }

    private void connected(OriginConnection connection) {
        OriginStream origin = connection.open();
        if (over) {
            origin.close();
            return;
        }
        if (route.proxy() == null) {
            call.trace().address(origin.address());
        }
        attempt = new Attempt(origin);
        if (scrutiny != Scrutiny.NONE) {
            Screening screening = new Screening(call, route.destination());
            guarded = new GuardedReply(call, screening, scrutiny == Scrutiny.FILTER, attempt, attempt.download);
        }
        origin.listen(guarded == null ? attempt : guarded);
        upload.start(origin, request.head(), refusal -> overflowed(origin.channel(), refusal));
        uploadAdvanced();
        watchUpload();
    }

    /** Only once all that has come is read does an upload show that it streams. One sent whole is never watched. */
    private void watchUpload() {
        if (!upload.ended() && caughtUp && attempt != null && !uploadWatched && !over) {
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
        } catch (Refusal | RuntimeException e) {
            fail(Refusal.of(e));
        }
    }

    private void uploadAdvanced() {
        if (over || !upload.ended()) {
            return;
        }
        if (replied) {
            finish();
        } else if (halfClosed) {
            halfClosed();
        } else if (!replying) {
            alarm.set(call.caller().loop().limits().replyTimeout(), this::replyTimedOut);
        }
    }

    private void replyTimedOut() {
        fail(Refusal.failed(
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
    void fail(Refusal cause) {
        if (over) {
            return;
        }
        stop();
        if (attempt != null) {
            attempt.origin.abort();
        }
        if (!replying) {
            Answers.send(call.stream(), call.head().method(), cause.decision().after(decision), call.trace());
        } else if (cause.decision().result() == Result.BLOCKED) {
            call.trace().recordCut(cause.decision());
            call.stream().abort();
        } else {
            call.stream().flush();
            call.stream().close();
        }
    }

    /** The last bytes of an exchange are flushed, and so counted, after it is over. */
    private void overflowed(Channel sink, Refusal cause) {
        if (!over) {
            fail(cause);
        } else if (sink.isActive()) {
            call.trace().recordCut(cause.decision());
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
        over = true;
        alarm.cancel();
        call.caller().unwatch(review);
        if (guarded != null) {
            guarded.close();
        }
        call.release();
    }

    /** One stream to the origin, and the reply that comes on it. */
    private final class Attempt implements HttpStream.Listener {
        private final OriginStream origin;
        private final Flow download;
        private int status;
        private boolean watched;
        private @Nullable Duration silence;

        Attempt(OriginStream origin) {
            this.origin = origin;
            this.download = new Flow(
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
                fail(Refusal.failed(
                        Reason.CONNECT_FAILED, 502, "the upstream proxy " + route.proxy() + " answered 407"));
                return;
            }
            HopByHop.strip(head.headers());
            if (!Statuses.isInterim(head.status())) {
                replying = true;
                replyType = head.headers().get(HttpHeaderNames.CONTENT_TYPE);
                alarm.cancel();
                call.trace().record(decision, status);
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
                fail(Refusal.failed(Reason.ORIGIN_FAILED, 502, "the origin switched protocols unasked"));
                return;
            }
            stop();
            call.trace().record(decision, status);
            call.stream().send(head, true);
            call.stream().flush();
            call.stream().detach();
            call.caller().backlog().keep(call.headWeight()); // each new policy judges the request again
            Relay.start(call.caller(), origin.detach(), call.trace(), route, Revocations.toReply(call.request()));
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
            if (!over && (upload.ended() || status >= 300)) {
                finish();
            }
        }

        @Override
        public void readComplete() {
            download.flush();
            if (!over) {
                timeSilence();
            }
            if (!over && replying && !watched) {
                watched = true;
                call.caller().watch(review);
            }
        }

        private void timeSilence() {
            if (silence != null) {
                alarm.set(silence, () -> {
                    if (download.paused()) {
                        timeSilence();
                    } else {
                        fail(Refusal.hungUp());
                    }
                });
            }
        }

        @Override
        public void writabilityChanged() {
            upload.originWritabilityChanged();
        }

        @Override
        public void broke(Refusal cause) {
            if (origin.declined() && attempts < MAX_ATTEMPTS && upload.rewind()) {
                origin.close();
                attempt = null;
                alarm.cancel();
                start(halfClosed);
            } else {
                fail(cause);
            }
        }
    }
}

package dev.toolgate.proxy.http;

import dev.toolgate.enforce.Permit;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.enforce.ReplyGate;
import dev.toolgate.enforce.ReplyReview;
import dev.toolgate.mcp.ReplyFormat;
import dev.toolgate.net.Headers;
import dev.toolgate.net.HopByHop;
import dev.toolgate.policy.Message;
import dev.toolgate.policy.Route;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.ReplyMode;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.proxy.client.Relay;
import dev.toolgate.proxy.limit.Backpressure;
import dev.toolgate.proxy.origin.OriginPool;
import dev.toolgate.proxy.reply.ReplyCalloutHandler;
import dev.toolgate.proxy.reply.ReplyFilterHandler;
import dev.toolgate.proxy.wire.Deadline;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.HeaderView;
import dev.toolgate.proxy.wire.HttpStream;
import dev.toolgate.proxy.wire.InboundBuffer;
import dev.toolgate.proxy.wire.OriginConnection;
import dev.toolgate.proxy.wire.OriginStream;
import dev.toolgate.proxy.wire.Statuses;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.LastHttpContent;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Carries a request that has a {@link Permit} to its origin and the reply back, each part as it comes. */
final class Forwarding {
    private static final int MAX_ATTEMPTS = 3;

    /** RFC 9110, section 9.2.2. */
    private static final Set<HttpMethod> IDEMPOTENT = Set.of(
            HttpMethod.GET, HttpMethod.HEAD, HttpMethod.OPTIONS, HttpMethod.TRACE, HttpMethod.PUT, HttpMethod.DELETE);

    /**
     * A caller that stops sending has either hung up or half-closed, and only a write tells which. HTTP/1.1 passes
     * the doubt on to the origin; HTTP/2 cannot. These are how long the origin may then stay silent.
     */
    private static final Duration SILENCE_ONCE_TOLD = Duration.ofSeconds(30);

    private static final Duration SILENCE_UNTOLD = Duration.ofSeconds(1);

    private final PendingRequest call;
    private final Route route;
    private final Permit permit;
    private final Runnable renew;
    private final OriginRequest request;
    private final Upload upload;
    private final Deadline deadline;
    private @Nullable Runnable recheck;
    private @Nullable ReplyGate gate;
    private @Nullable ReplyFilterHandler guarded;
    private @Nullable ReplyCalloutHandler reviewed;
    private boolean unfilteredEvents;
    private @Nullable Attempt attempt;
    private int attempts;
    private boolean halfClosed;
    private boolean caughtUp;

    private boolean replying;
    private boolean replied;
    private boolean closed;

    /** @param renew is called, with the body still held, if the policy has changed during the dial */
    Forwarding(PendingRequest call, Permit permit, Runnable renew) {
        this.call = call;
        this.permit = permit;
        this.renew = renew;
        this.route = permit.route();
        this.request = OriginRequest.of(call, permit);
        this.upload = new Upload(call, permit.changes(), permit.body());
        this.deadline = new Deadline(call.caller().executor());
    }

    /** @param caughtUp whether all that the caller has sent so far has been read */
    void start(boolean halfClosed, boolean caughtUp) {
        this.halfClosed = halfClosed;
        this.caughtUp = caughtUp;
        connect(false);
    }

    private void connect(boolean anew) {
        attempts++;
        OriginPool pool = call.caller().loop().pool();
        InetAddress caller = call.caller().address();
        Futures.then(
                anew
                        ? pool.takeNew(caller, route, request.protocol(), () -> closed)
                        : pool.take(caller, route, request.protocol(), () -> closed),
                this::connected,
                this::fail);
    }

    /** Whether it is harmless to send the request again if it crosses the closing of that stream's connection. */
    private boolean mayRepeat(OriginStream origin) {
        return origin.reused()
                && IDEMPOTENT.contains(call.head().method())
                && ((call.bodiless() && permit.body() == null) || !permit.isMcpCall());
    }

    private void connected(OriginConnection connection) {
        if (closed) {
            connection.release();
        } else if (permit.isCurrent()) {
            send(connection.open());
        } else {
            connection.release();
            closed = true;
            unwatch();
            renew.run();
        }
    }

    private void send(OriginStream origin) {
        permit.connectedTo(origin.address());
        attempt = new Attempt(origin);
        if (permit.replyMode() != ReplyMode.NONE) {
            gate = gate == null ? permit.openReplyGate(call.request()) : gate;
            guarded = new ReplyFilterHandler(
                    call.caller(), gate, permit.replyMode() == ReplyMode.FILTER, attempt, attempt.download);
        }
        HttpStream.Listener toCaller = guarded == null ? attempt : guarded;
        ReplyReview review = permit.openReplyReview(call.request());
        reviewed = review == null
                ? null
                : new ReplyCalloutHandler(call.caller(), review, call.head().method(), toCaller, attempt.download);
        origin.listen(reviewed == null ? toCaller : reviewed);
        upload.start(
                origin,
                request.head(),
                origin.mayDecline() || mayRepeat(origin),
                refusal -> overflowed(origin.channel(), refusal));
        uploadAdvanced();
        watchUpload();
    }

    /** Rechecks on policy changes only if the body is still unfinished after the first read. */
    private void watchUpload() {
        if (!upload.ended() && caughtUp && attempt != null && recheck == null && !closed) {
            watch();
        }
    }

    private void watch() {
        if (recheck == null) {
            recheck = permit.recheck(
                    () -> new Message.Streaming(call.request(), !upload.ended(), unfilteredEvents),
                    why -> fail(new RejectedException(why)));
        }
        call.caller().watch(recheck);
    }

    private void unwatch() {
        if (recheck != null) {
            call.caller().unwatch(recheck);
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
            deadline.set(call.caller().limits().replyTimeout(), this::replyTimedOut);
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
            LocalReplyWriter.deny(call.stream(), call.head().method(), permit.failure(cause.denial()), call.recorder());
        } else if (cause.denial().decision().result() == Result.BLOCKED) {
            call.recorder().recordCut(cause.denial());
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
            call.recorder().recordCut(cause.denial());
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
        unwatch();
        if (reviewed != null) {
            reviewed.close();
        }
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
            if (status == 407 && route.viaProxy() && request.protocol() == OriginPool.Protocol.PLAIN) {
                // Passed on, it would ask the sandbox for credentials that are the gateway's to give.
                fail(RejectedException.failed(
                        Reason.CONNECT_FAILED,
                        502,
                        "the upstream proxy " + call.caller().loop().dialer().proxyOf(route) + " answered 407"));
                return;
            }
            Headers headers = new HeaderView(head.headers());
            HopByHop.namesIn(headers).forEach(head.headers()::remove);
            if (!Statuses.isInterim(head.status())) {
                replying = true;
                unfilteredEvents = !end
                        && permit.replyMode() != ReplyMode.FILTER
                        && ReplyFormat.namesEvents(headers.all("content-type"));
                deadline.cancel();
                permit.finish(status);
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
            permit.finish(status);
            call.stream().send(head, true);
            call.stream().flush();
            call.stream().detach();
            call.caller().decoderMemory().keep(call.headWeight()); // each new policy judges the request again
            Relay.join(call.caller(), origin.detach(), permit, new Message.Streaming(call.request(), false, false));
            InboundBuffer.release(call.caller().channel());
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
                watch();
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
            boolean crossedClose = origin.unanswered() && mayRepeat(origin);
            if ((origin.declined() || crossedClose) && attempts < MAX_ATTEMPTS && upload.rewind()) {
                boolean anew = !origin.declined();
                origin.close();
                attempt = null;
                deadline.cancel();
                connect(anew);
            } else {
                fail(cause);
            }
        }
    }
}

package dev.toolgate.proxy.reply;

import static java.util.Objects.requireNonNull;

import dev.toolgate.enforce.RejectedException;
import dev.toolgate.enforce.ReplyReview;
import dev.toolgate.mcp.ByteAccumulator;
import dev.toolgate.net.Body;
import dev.toolgate.policy.decision.Amendment;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.proxy.client.MeteredCaller;
import dev.toolgate.proxy.limit.Flow;
import dev.toolgate.proxy.limit.Reservation;
import dev.toolgate.proxy.wire.Deadline;
import dev.toolgate.proxy.wire.HeaderView;
import dev.toolgate.proxy.wire.HttpStream;
import dev.toolgate.proxy.wire.Statuses;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.LastHttpContent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Holds an origin's reply until its callouts have judged it, and then sends what they leave of it. */
public final class ReplyCalloutHandler implements HttpStream.Listener, ReplyReview.Sink {
    private enum State {
        AWAITING_HEAD,
        COLLECTING,
        JUDGING,
        PASSING,
        SENT,
        CLOSED
    }

    private final ReplyReview review;
    private final HttpMethod method;
    private final HttpStream.Listener next;
    private final Flow download;
    private final Deadline deadline;
    private final Reservation memory;
    private final ByteAccumulator parts = new ByteAccumulator();
    private State state = State.AWAITING_HEAD;
    private @Nullable HttpResponse head;
    private @Nullable HttpHeaders trailers;
    /** Set if the origin failed while the reply was being judged. */
    private @Nullable RejectedException failure;

    private boolean bodiless;
    private int wanted;

    private long charged;

    public ReplyCalloutHandler(
            MeteredCaller caller, ReplyReview review, HttpMethod method, HttpStream.Listener next, Flow download) {
        this.review = review;
        this.method = method;
        this.next = next;
        this.download = download;
        this.deadline = new Deadline(caller.executor());
        this.memory = new Reservation(caller.quota());
    }

    @Override
    public void head(HttpMessage message, boolean end) {
        HttpResponse reply = (HttpResponse) message;
        if (Statuses.isInterim(reply.status())) {
            // Any other could carry headers past the callouts.
            if (reply.status().code() == 100) {
                next.head(new DefaultHttpResponse(reply.protocolVersion(), reply.status()), end);
            }
            return;
        }
        head = reply;
        bodiless = end;
        ReplyReview.Wanted body =
                end || reply.status().code() == 101 ? null : review.bodyWanted(new HeaderView(reply.headers()));
        if (body == null) {
            judge(null);
        } else {
            state = State.COLLECTING;
            wanted = body.bytes();
            deadline.set(body.patience(), () -> judge(body.whyLate()));
        }
    }

    @Override
    public void content(HttpContent content) {
        if (state == State.PASSING) {
            next.content(content);
            return;
        }
        try {
            if (state == State.COLLECTING || state == State.JUDGING) {
                collect(content);
            }
        } catch (RejectedException full) {
            deny(full.denial());
        } finally {
            content.release();
        }
    }

    private void collect(HttpContent content) throws RejectedException {
        byte[] part = ByteBufUtil.getBytes(content.content());
        hold(part.length);
        parts.add(part, 0, part.length);

        if (content instanceof LastHttpContent last) {
            trailers = last.trailingHeaders();
        }
        if (state == State.COLLECTING && (trailers != null || parts.size() > wanted)) {
            judge(null);
        }
    }

    private void judge(@Nullable String cut) {
        state = State.JUDGING;
        deadline.cancel();
        download.hold(true);
        byte[] body = parts.take();
        parts.add(body, 0, body.length);
        HttpResponse reply = requireNonNull(head);
        review.judge(reply.status().code(), new HeaderView(reply.headers()), Body.of(body), cut, this);
    }

    @Override
    public void hold(long bytes) throws RejectedException {
        memory.resize(charged + bytes);
        charged += bytes;
    }

    @Override
    public void pass(List<HeaderChange> changes, Amendment amendment) {
        HttpResponse reply = requireNonNull(head);
        Body replacement = amendment.body();
        if (replacement != null) {
            GuardedHeaders.dropOutdated(reply.headers());
        }
        for (HeaderChange change : changes) {
            if (!change.append()) {
                reply.headers().remove(change.name());
            }
            if (change.value() != null) {
                reply.headers().add(change.name(), change.value());
            }
        }
        if (amendment.status() != 0) {
            reply.setStatus(HttpResponseStatus.valueOf(amendment.status()));
        }
        byte[] own = parts.take();
        byte[] body = replacement == null ? own : replacement.bytes();
        boolean hasBody = Statuses.hasBody(method, reply.status());
        boolean headOnly = (bodiless && replacement == null) || !hasBody;
        if (headOnly && amendment.status() != 0) {
            reply.headers().remove(HttpHeaderNames.CONTENT_LENGTH);
        }
        HttpHeaders last = replacement == null ? trailers : EmptyHttpHeaders.INSTANCE;
        letGo(headOnly || last != null ? State.SENT : State.PASSING);
        next.head(reply, headOnly);
        if (!headOnly && state != State.CLOSED) {
            ByteBuf bytes = Unpooled.wrappedBuffer(body);
            next.content(last == null ? new DefaultHttpContent(bytes) : new DefaultLastHttpContent(bytes, last));
        }
        next.readComplete();
        if (state == State.PASSING && failure != null) {
            next.onError(failure);
        }
    }

    @Override
    public void deny(Verdict.Deny denial) {
        close();
        next.onError(new RejectedException(denial));
    }

    @Override
    public void readComplete() {
        if (state == State.AWAITING_HEAD || state == State.PASSING) {
            next.readComplete();
        }
    }

    @Override
    public void writabilityChanged() {
        next.writabilityChanged();
    }

    @Override
    public void onError(RejectedException cause) {
        if (state == State.JUDGING) {
            failure = cause;
        } else if (state != State.SENT && state != State.CLOSED) {
            close();
            next.onError(cause);
        }
    }

    public void close() {
        review.cancel();
        letGo(State.CLOSED);
    }

    private void letGo(State then) {
        if (state == State.JUDGING) {
            download.hold(false);
        }
        state = then;
        deadline.cancel();
        memory.release();
    }
}

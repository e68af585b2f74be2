package dev.toolgate.proxy;

import dev.toolgate.mcp.ReplyFormat;
import dev.toolgate.mcp.UnfilterableException;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.proxy.wire.HttpStream;
import dev.toolgate.proxy.wire.RejectedException;
import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.LastHttpContent;
import org.jspecify.annotations.Nullable;

/**
 * Stands between an origin's reply and its way to the caller, and has each message in it screened. If it only watches,
 * the reply goes on untouched and a copy is read.
 */
final class ReplyFilterHandler implements HttpStream.Listener {
    private final PendingRequest call;
    private final Screening screening;
    private final boolean filters;
    private final HttpStream.Listener next;
    private final Backpressure download;
    private final OrderedWorkQueue turns;
    private final long limit;
    private @Nullable Reader reader;
    private int status;
    private long charged;
    private boolean headPassed;
    private boolean originEnded;
    private boolean closed;

    /** Finds the messages in a body. */
    interface Reader {
        void add(byte[] part) throws UnfilterableException;

        void end(HttpHeaders trailers);

        default void flush() {}

        default void close() {}
    }

    ReplyFilterHandler(
            PendingRequest call,
            Screening screening,
            boolean filters,
            HttpStream.Listener next,
            Backpressure download) {
        this.call = call;
        this.screening = screening;
        this.filters = filters;
        this.next = next;
        this.download = download;
        this.turns = new OrderedWorkQueue(call.caller(), this::busy, this::giveUp);
        this.limit = call.caller().loop().settings().maxBodySize();
    }

    @Override
    public void head(HttpMessage message, boolean end) {
        HttpResponse head = (HttpResponse) message;
        status = head.status().code();
        try {
            if (!end && status >= 200 && screening.applies(head)) {
                reader = readerOf(head);
            }
        } catch (UnfilterableException e) {
            giveUp(e);
        }
        if (!filters || (!closed && !(reader instanceof JsonReply))) {
            headPassed = status >= 200;
            next.head(head, end);
        }
    }

    private @Nullable Reader readerOf(HttpResponse head) throws UnfilterableException {
        ReplyFormat format = ReplyFormat.of(
                new Requests.View(head.headers()), status == 200 && Screening.opensStream(call.request()));
        return switch (format.framing()) {
            case JSON -> new JsonReply(this, screening, head, format);
            case EVENTS -> new EventReply(this, screening, head, format);
            case OTHER -> null;
        };
    }

    @Override
    public void content(HttpContent content) {
        if (reader != null && !closed) {
            read(reader, content);
        }
        if (!filters || (reader == null && !closed)) {
            next.content(content);
        } else {
            content.release();
        }
    }

    private void read(Reader reader, HttpContent content) {
        try {
            reader.add(ByteBufUtil.getBytes(content.content()));
            if (content instanceof LastHttpContent last && !closed) {
                originEnded = true;
                hold(0);
                reader.end(last.trailingHeaders());
            }
        } catch (UnfilterableException e) {
            giveUp(e);
        } catch (RuntimeException e) {
            giveUp(RejectedException.of(e));
        }
    }

    @Override
    public void readComplete() {
        if (reader != null) {
            reader.flush();
        }
        next.readComplete();
    }

    @Override
    public void writabilityChanged() {
        next.writabilityChanged();
    }

    @Override
    public void onError(RejectedException cause) {
        if (!filters) {
            next.onError(cause);
        } else if (!originEnded) {
            turns.add(() -> giveUp(cause));
        }
    }

    /** Lets go of what is held. Messages that wait for their turn are still read, for their pins. */
    void close() {
        if (!closed) {
            closed = true;
            hold(0);
            download.hold(false);
            if (reader != null) {
                // Not at once, as the reader may be what has called.
                call.caller().loop().executor().execute(reader::close);
            }
        }
    }

    private void busy(boolean busy) {
        if (!closed) {
            download.hold(busy);
            readComplete();
        }
    }

    /** Charges the caller for a message that is not yet whole. */
    void hold(long size) {
        try {
            if (size > limit) {
                giveUp(ReplyFormat.tooLarge(limit));
            } else if (size > charged) {
                call.caller().quota().reserve(size - charged);
                charged = size;
            } else {
                call.caller().quota().release(charged - size);
                charged = size;
            }
        } catch (RejectedException refusal) {
            giveUp(refusal);
        }
    }

    void giveUp(UnfilterableException cause) {
        giveUp(Screening.failure(cause));
    }

    private void giveUp(Decision failure) {
        if (filters && headPassed && !closed && failure.result() == Result.ERROR) {
            call.recorder().note(failure, status);
        }
        giveUp(new RejectedException(failure));
    }

    private void giveUp(RejectedException cause) {
        if (passes()) {
            if (reader != null) {
                reader.flush();
            }
            next.onError(cause);
        }
        close();
    }

    /** Logs what there is to say of a message, and says whether it is to be passed on. */
    boolean settle(Screening.Outcome outcome) {
        outcome.news().forEach(news -> call.recorder().note(news, status));
        if (outcome.failure() != null) {
            giveUp(outcome.failure());
        }
        return passes();
    }

    /** Whether the reader is to pass on what it has read. */
    boolean passes() {
        return filters && !closed;
    }

    boolean isOver() {
        return closed;
    }

    PendingRequest call() {
        return call;
    }

    OrderedWorkQueue turns() {
        return turns;
    }

    HttpStream.Listener next() {
        return next;
    }

    long limit() {
        return limit;
    }
}

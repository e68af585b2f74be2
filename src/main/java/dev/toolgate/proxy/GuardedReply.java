package dev.toolgate.proxy;

import dev.toolgate.mcp.ReplyFormat;
import dev.toolgate.mcp.UnfilterableException;
import dev.toolgate.policy.Decision;
import dev.toolgate.policy.Result;
import dev.toolgate.proxy.wire.HttpStream;
import dev.toolgate.proxy.wire.Refusal;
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
final class GuardedReply implements HttpStream.Listener {
    private final Call call;
    private final Screening screening;
    private final boolean filters;
    private final HttpStream.Listener next;
    private final Flow download;
    private final Turns turns;
    private final long limit;
    private @Nullable Reader reader;
    private int status;
    private long charged;
    private boolean headPassed;
    private boolean originEnded;
    private boolean over;

    /** Finds the messages in a body. */
    interface Reader {
        void add(byte[] part) throws UnfilterableException;

        void end(HttpHeaders trailers);

        default void flush() {}

        default void close() {}
    }

    GuardedReply(Call call, Screening screening, boolean filters, HttpStream.Listener next, Flow download) {
        this.call = call;
        this.screening = screening;
        this.filters = filters;
        this.next = next;
        this.download = download;
        this.turns = new Turns(call.caller(), this::busy, this::giveUp);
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
        if (!filters || (!over && !(reader instanceof JsonReply))) {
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
        if (reader != null && !over) {
            read(reader, content);
        }
        if (!filters || (reader == null && !over)) {
            next.content(content);
        } else {
            content.release();
        }
    }

    private void read(Reader reader, HttpContent content) {
        try {
            reader.add(ByteBufUtil.getBytes(content.content()));
            if (content instanceof LastHttpContent last && !over) {
                originEnded = true;
                hold(0);
                reader.end(last.trailingHeaders());
            }
        } catch (UnfilterableException e) {
            giveUp(e);
        } catch (RuntimeException e) {
            giveUp(Refusal.of(e));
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
    public void broke(Refusal cause) {
        if (!filters) {
            next.broke(cause);
        } else if (!originEnded) {
            turns.add(() -> giveUp(cause));
        }
    }

    /** Lets go of what is held. Messages that wait for their turn are still read, for their pins. */
    void close() {
        if (!over) {
            over = true;
            hold(0);
            download.hold(false);
            if (reader != null) {
                // Not at once, as the reader may be what has called.
                call.caller().loop().executor().execute(reader::close);
            }
        }
    }

    private void busy(boolean busy) {
        if (!over) {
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
        } catch (Refusal refusal) {
            giveUp(refusal);
        }
    }

    void giveUp(UnfilterableException cause) {
        giveUp(Screening.failure(cause));
    }

    private void giveUp(Decision failure) {
        if (filters && headPassed && !over && failure.result() == Result.ERROR) {
            call.trace().note(failure, status);
        }
        giveUp(new Refusal(failure));
    }

    private void giveUp(Refusal cause) {
        if (passes()) {
            if (reader != null) {
                reader.flush();
            }
            next.broke(cause);
        }
        close();
    }

    /** Logs what there is to say of a message, and says whether it is to be passed on. */
    boolean settle(Screening.Outcome outcome) {
        outcome.news().forEach(news -> call.trace().note(news, status));
        if (outcome.failure() != null) {
            giveUp(outcome.failure());
        }
        return passes();
    }

    /** Whether the reader is to pass on what it has read. */
    boolean passes() {
        return filters && !over;
    }

    boolean isOver() {
        return over;
    }

    Call call() {
        return call;
    }

    Turns turns() {
        return turns;
    }

    HttpStream.Listener next() {
        return next;
    }

    long limit() {
        return limit;
    }
}

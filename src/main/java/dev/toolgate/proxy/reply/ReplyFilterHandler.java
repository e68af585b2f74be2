package dev.toolgate.proxy.reply;

import dev.toolgate.enforce.RejectedException;
import dev.toolgate.enforce.ReplyGate;
import dev.toolgate.mcp.ReplyFormat;
import dev.toolgate.mcp.UnfilterableException;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.proxy.client.ClientConnection;
import dev.toolgate.proxy.limit.Backpressure;
import dev.toolgate.proxy.wire.HeaderView;
import dev.toolgate.proxy.wire.HttpStream;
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
public final class ReplyFilterHandler implements HttpStream.Listener {
    private final ClientConnection caller;
    private final ReplyGate gate;
    private final boolean filters;
    private final HttpStream.Listener next;
    private final Backpressure download;
    private final OrderedWorkQueue queue;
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

        public default void close() {}
    }

    public ReplyFilterHandler(
            ClientConnection caller, ReplyGate gate, boolean filters, HttpStream.Listener next, Backpressure download) {
        this.caller = caller;
        this.gate = gate;
        this.filters = filters;
        this.next = next;
        this.download = download;
        this.queue = new OrderedWorkQueue(caller, this::busy, this::giveUp);
        this.limit = caller.loop().settings().maxBodySize();
    }

    @Override
    public void head(HttpMessage message, boolean end) {
        HttpResponse head = (HttpResponse) message;
        status = head.status().code();
        try {
            if (status >= 200 && gate.begin(status, new HeaderView(head.headers())) && !end) {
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
                new HeaderView(head.headers()), status == 200 && gate.request().opensStream());
        return switch (format.framing()) {
            case JSON -> new JsonReply(this, gate, head, format);
            case EVENTS -> new EventReply(this, gate, head, format);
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
            queue.add(() -> giveUp(cause));
        }
    }

    /** Lets go of what is held. Messages that wait in the queue are still read, for their pins. */
    public void close() {
        if (!closed) {
            closed = true;
            hold(0);
            download.hold(false);
            if (reader != null) {
                // Not at once, as the reader may be what has called.
                caller.executor().execute(reader::close);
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
                caller.quota().reserve(size - charged);
                charged = size;
            } else {
                caller.quota().release(charged - size);
                charged = size;
            }
        } catch (RejectedException refusal) {
            giveUp(refusal);
        }
    }

    void giveUp(UnfilterableException cause) {
        giveUp(ReplyGate.failure(cause));
    }

    private void giveUp(Verdict.Deny failure) {
        // The request's own record was made with the head, and cannot say what came after it.
        if (filters && headPassed && !closed && failure.decision().result() == Result.ERROR) {
            gate.note(failure.decision());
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

    /** Says whether the message, or its replacement, is to be passed on. */
    boolean settle(ReplyGate.Outcome outcome) {
        if (outcome instanceof ReplyGate.Outcome.Stop stop) {
            giveUp(stop.why());
        }
        return passes();
    }

    /** Whether the reader is to pass on what it has read. */
    boolean passes() {
        return filters && !closed;
    }

    boolean isClosed() {
        return closed;
    }

    ClientConnection caller() {
        return caller;
    }

    OrderedWorkQueue queue() {
        return queue;
    }

    HttpStream.Listener next() {
        return next;
    }

    long limit() {
        return limit;
    }
}

package dev.toolgate.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.toolgate.mcp.EventSplitter;
import dev.toolgate.mcp.ReplyFormat;
import dev.toolgate.mcp.ServerEvent;
import dev.toolgate.mcp.Spool;
import dev.toolgate.mcp.UnfilterableException;
import dev.toolgate.policy.Decision;
import dev.toolgate.policy.Request;
import dev.toolgate.policy.Result;
import dev.toolgate.proxy.wire.HttpStream;
import dev.toolgate.proxy.wire.Refusal;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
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
    private static final int MAX_ENDPOINT_EVENT = 8192;
    private static final int FLUSH_AFTER = 64 * 1024;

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
    private interface Reader {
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
        if (!filters || (!over && !(reader instanceof Whole))) {
            headPassed = status >= 200;
            next.head(head, end);
        }
    }

    private @Nullable Reader readerOf(HttpResponse head) throws UnfilterableException {
        ReplyFormat format = ReplyFormat.of(
                new Requests.View(head.headers()), status == 200 && Screening.opensStream(call.request()));
        return switch (format.framing()) {
            case JSON -> new Whole(head, format);
            case EVENTS -> new Events(head, format);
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
    private void hold(long size) {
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

    private void giveUp(UnfilterableException cause) {
        giveUp(Screening.failure(cause));
    }

    private void giveUp(Decision failure) {
        if (filters && headPassed && !over && failure.result() == Result.ERROR) {
            call.trace().note(failure, status);
        }
        giveUp(new Refusal(failure));
    }

    private void giveUp(Refusal cause) {
        if (filters && !over) {
            if (reader != null) {
                reader.flush();
            }
            next.broke(cause);
        }
        close();
    }

    /** Logs what there is to say of a message, and says whether it is to be passed on. */
    private boolean settle(Screening.Outcome outcome) {
        outcome.news().forEach(news -> call.trace().note(news, status));
        if (outcome.failure() != null) {
            giveUp(outcome.failure());
        }
        return filters && !over;
    }

    /** A JSON body. Its head waits too, as only the body shows what the head must say. */
    private final class Whole implements Reader {
        private final HttpResponse head;
        private final ReplyFormat format;
        private final Spool held = new Spool();

        Whole(HttpResponse head, ReplyFormat format) {
            this.head = head;
            this.format = format;
        }

        @Override
        public void add(byte[] part) {
            held.add(part, 0, part.length);
            hold(held.size());
        }

        @Override
        public void end(HttpHeaders trailers) {
            byte[] body = held.take();
            turns.add(
                    body.length,
                    body.length > Exchange.JUDGE_ON_THE_LOOP
                            || !format.codings().isEmpty(),
                    () -> {
                        Screening.Outcome outcome = screening.screen(() -> format.decode(body, limit));
                        return () -> pass(outcome, body, trailers);
                    });
        }

        private void pass(Screening.Outcome outcome, byte[] body, HttpHeaders trailers) {
            if (!settle(outcome)) {
                return;
            }
            byte[] shown = outcome.replacement();
            if (shown != null) {
                GuardedHeaders.markFiltered(head.headers());
                head.headers().setInt(HttpHeaderNames.CONTENT_LENGTH, shown.length);
            }
            next.head(head, false);
            next.content(
                    shown == null
                            ? new DefaultLastHttpContent(Unpooled.wrappedBuffer(body), trailers)
                            : new DefaultLastHttpContent(Unpooled.wrappedBuffer(shown)));
        }
    }

    /** An event stream. What has been passed on always ends between two events, so another can be put in. */
    private final class Events implements Reader {
        private final EventSplitter splitter = new EventSplitter();
        private final Spool ready = new Spool();
        private final @Nullable Inflation inflation;
        private Runnable endSession = () -> {};

        Events(HttpResponse head, ReplyFormat format) {
            inflation = format.codings().isEmpty() ? null : new Inflation(format.codings(), this::split);
            if (filters) {
                GuardedHeaders.markFiltered(head.headers());
            }
        }

        @Override
        public void add(byte[] part) throws UnfilterableException {
            if (inflation == null) {
                split(part);
            } else {
                inflation.add(part);
            }
        }

        private void split(byte[] part) {
            if (!over) {
                splitter.add(part, this::take);
                hold(over ? 0 : splitter.held());
            }
        }

        private void take(byte[] piece) {
            hold(piece.length > limit ? piece.length : 0);
            if (!over) {
                turns.add(piece.length, piece.length > Exchange.JUDGE_ON_THE_LOOP, () -> screen(piece));
            }
        }

        private Runnable screen(byte[] piece) {
            ServerEvent event = new ServerEvent(piece);
            byte[] data = event.data();
            if (data.length == 0) {
                return () -> pass(piece);
            }
            Screening.Outcome outcome = screening.screen(() -> data);
            byte[] shown = outcome.replacement() == null ? piece : event.with(outcome.replacement());
            return () -> {
                if (piece.length <= MAX_ENDPOINT_EVENT
                        && call.request().method().equals("GET")
                        && event.namesEndpoint()) {
                    follow(new String(data, UTF_8).strip());
                }
                if (settle(outcome)) {
                    pass(shown);
                }
            };
        }

        private void follow(String endpoint) {
            try {
                Request post = screening.follow(endpoint);
                endSession.run();
                if (filters && !over) {
                    endSession = call.caller().loop().sessions().open(call.caller(), post, this::putIn);
                }
            } catch (UnfilterableException e) {
                giveUp(e);
            }
        }

        private void putIn(byte[] message) {
            if (!over && !originEnded) {
                pass(ServerEvent.carrying(message));
                readComplete();
            }
        }

        private void pass(byte[] piece) {
            if (filters && !over) {
                ready.add(piece, 0, piece.length);
                if (ready.size() >= FLUSH_AFTER) {
                    readComplete();
                }
            }
        }

        @Override
        public void flush() {
            if (ready.size() > 0 && !over) {
                next.content(new DefaultHttpContent(Unpooled.wrappedBuffer(ready.take())));
            }
        }

        @Override
        public void end(HttpHeaders trailers) {
            take(splitter.rest());
            turns.add(() -> {
                if (filters && !over) {
                    next.content(new DefaultLastHttpContent(Unpooled.wrappedBuffer(ready.take()), trailers));
                }
            });
        }

        @Override
        public void close() {
            endSession.run();
            if (inflation != null) {
                inflation.close();
            }
        }
    }
}

package dev.toolgate.proxy.reply;

import dev.toolgate.enforce.Enforcer;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.enforce.ReplyGate;
import dev.toolgate.mcp.UnfilterableException;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.proxy.client.MeteredCaller;
import dev.toolgate.proxy.limit.Flow;
import dev.toolgate.proxy.limit.Reservation;
import dev.toolgate.proxy.wire.HttpStream;
import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.LastHttpContent;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Drives a {@link ReplyReader}: one step at a time, and only so many in a turn of the event loop. While it waits, for a
 * worker, for the caller to read or for its next turn, the origin is not read and nothing more is decoded.
 */
final class ReplyPump {
    /** In bytes that are read or sent. */
    private static final int WORK_PER_TURN = 64 * 1024;

    /** What a step counts for besides its bytes, so that a turn has a few hundred at most. */
    private static final int WORK_PER_STEP = 256;

    private final MeteredCaller caller;
    private final ReplyGate gate;
    private final boolean filters;
    private final HttpStream.Listener next;
    private final Flow download;
    private final Outbox outbox = new Outbox();
    private final Reservation held;
    private final Reservation forStep;
    private @Nullable ReplyReader reader;

    /** What to do when all that has arrived is dealt with, once no more will. */
    private @Nullable Runnable whenDrained;

    /** Since the turn began. */
    private long work;

    private boolean waiting;

    /** Whether the wait is for a job on another thread. */
    private boolean screening;

    private boolean headPassed;
    private boolean originEnded;

    /** The exchange is over, and the origin's connection may be serving another. */
    private boolean closed;

    /** Nothing more is read or sent. */
    private boolean stopped;

    ReplyPump(MeteredCaller caller, ReplyGate gate, boolean filters, HttpStream.Listener next, Flow download) {
        this.caller = caller;
        this.gate = gate;
        this.filters = filters;
        this.next = next;
        this.download = download;
        this.held = new Reservation(caller.quota());
        this.forStep = new Reservation(caller.quota());
    }

    void start(ReplyReader reader, boolean headPassed) {
        this.reader = reader;
        this.headPassed = headPassed;
    }

    void add(HttpContent content) {
        if (reader != null) {
            reader.add(ByteBufUtil.getBytes(content.content()));
            if (content instanceof LastHttpContent last) {
                originEnded = true;
                reader.end(last.trailingHeaders());
            }
            advance();
        }
    }

    /** Does all that can be done now, and has the caller pay for what is then held. */
    void advance() {
        guarded(() -> {
            while (reader != null) {
                held.resize(reader.held() + outbox.held() + (waiting && !originEnded ? download.windowOnHold() : 0));
                if (waiting || !step(reader)) {
                    return;
                }
            }
        });
    }

    /** Says whether there was anything to do. */
    private boolean step(ReplyReader reader) throws UnfilterableException, RejectedException {
        if (work >= WORK_PER_TURN) {
            await(CompletableFuture.completedFuture(null), () -> {});
        } else if (outbox.isEmpty()) {
            ReplyReader.Step step = reader.next();
            if (step == null) {
                held.resize(reader.held());
                if (whenDrained != null) {
                    whenDrained.run();
                }
                return false;
            }
            run(step);
        } else if (download.room().isDone()) {
            HttpContent part = outbox.take();
            work += part.content().readableBytes() + WORK_PER_STEP;
            next.content(part);
        } else {
            await(download.room(), () -> {});
        }
        return true;
    }

    private void run(ReplyReader.Step step) throws UnfilterableException {
        CompletableFuture<ReplyReader.Sequel> sequel;
        if (step.size() <= Enforcer.MAX_PARSED_INLINE) {
            work += step.size() + WORK_PER_STEP;
            sequel = start(step.job());
        } else {
            sequel = CompletableFuture.supplyAsync(() -> start(step.job()), caller.workerFor(step.size()))
                    .thenCompose(started -> started);
        }
        if (sequel.isDone()) {
            finish(sequel);
        } else {
            screening = true;
            await(sequel, () -> finish(sequel));
        }
    }

    private static CompletableFuture<ReplyReader.Sequel> start(ReplyReader.Job job) {
        try {
            return job.start();
        } catch (RejectedException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private void finish(CompletableFuture<ReplyReader.Sequel> sequel) throws UnfilterableException {
        screening = false;
        forStep.release();
        if (stopped) {
            held.release();
        } else {
            sequel.join().run();
        }
    }

    private void await(CompletableFuture<?> event, Action then) {
        waiting = true;
        holdOrigin(true);
        event.whenCompleteAsync((value, failure) -> resume(then), caller.quota().turnsOf(caller.executor()));
    }

    private void resume(Action then) {
        waiting = false;
        work = 0;
        guarded(then);
        advance();
        holdOrigin(waiting);
        if (!closed) {
            flush();
        }
    }

    private void holdOrigin(boolean hold) {
        if (!closed) {
            download.hold(hold);
        }
    }

    /** Ends this turn. */
    void flush() {
        work = 0;
        next.readComplete();
    }

    /** Charges the caller until the step is over. Its job calls this, on whatever thread it has. */
    void reserveForStep(long bytes) throws RejectedException {
        forStep.resize(bytes);
    }

    /** If not, the reply has gone on untouched, and a copy is being read. */
    boolean filters() {
        return filters;
    }

    /** Says whether the message, or its replacement, is to be sent. */
    boolean passes(ReplyGate.Outcome outcome) {
        if (outcome instanceof ReplyGate.Outcome.Stop stop) {
            giveUp(stop.why());
        }
        return filters && !stopped;
    }

    void send(HttpResponse head, LastHttpContent body) {
        headPassed = true;
        next.head(head, false);
        send(body);
    }

    void send(HttpContent content) {
        if (filters && !stopped) {
            outbox.add(content);
        }
    }

    /** The messages that came whole before the failure are still passed on. */
    void originFailed(RejectedException cause) {
        if (!originEnded) {
            whenDrained = () -> giveUp(cause);
            advance();
        }
    }

    /** The exchange is over. What the caller has been sent unread is still read, for its pins. */
    void close() {
        holdOrigin(false);
        closed = true;
        if (filters) {
            stop();
        } else {
            whenDrained = this::stop;
            advance();
        }
    }

    private void guarded(Action action) {
        try {
            action.run();
        } catch (UnfilterableException e) {
            giveUp(ReplyGate.failure(e));
        } catch (RejectedException e) {
            giveUp(e);
        } catch (RuntimeException e) {
            giveUp(RejectedException.of(e));
        }
    }

    void giveUp(Verdict.Deny failure) {
        // The request's own record was made with the head, and cannot say what came after it.
        if (filters && headPassed && !stopped && failure.decision().result() == Result.ERROR) {
            gate.note(failure.decision());
        }
        giveUp(new RejectedException(failure));
    }

    private void giveUp(RejectedException cause) {
        boolean tell = filters && !stopped;
        stop();
        if (tell) {
            next.onError(cause);
        }
    }

    private void stop() {
        stopped = true;
        holdOrigin(false);
        outbox.clear();
        if (reader != null) {
            reader.close();
            reader = null;
        }
        // A worker's message stays paid for until the worker lets go of it.
        if (!screening) {
            held.release();
        }
    }

    private interface Action {
        void run() throws UnfilterableException, RejectedException;
    }
}

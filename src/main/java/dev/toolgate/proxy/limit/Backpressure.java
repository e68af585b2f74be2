package dev.toolgate.proxy.limit;

import dev.toolgate.enforce.RejectedException;
import dev.toolgate.proxy.wire.Channels;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Bytes on their way from one channel to another. This is the gateway's one backpressure rule: the source is read
 * only while the sink is writable, and whatever a flush leaves waiting counts against the caller's memory.
 */
public final class Backpressure implements Flow {
    private static final int FEW = 4096;

    private final Channel source;
    private final int sourceWindow;
    private final Channel sink;
    private final Quota quota;
    private final Consumer<RejectedException> refused;
    private @Nullable ChannelFuture lastWrite;
    private CompletableFuture<?> room = CompletableFuture.completedFuture(null);
    private long unsettled;
    private boolean flushDue;
    private boolean paused;
    private boolean held;

    /** @param refused must drop what waits in the sink, for which the caller has no memory left */
    public Backpressure(
            Channel source, int sourceWindow, Channel sink, Quota quota, Consumer<RejectedException> refused) {
        this.refused = refused;
        this.source = source;
        this.sourceWindow = sourceWindow;
        this.sink = sink;
        this.quota = quota;
    }

    public void wrote(int bytes, ChannelFuture write) {
        lastWrite = write;
        unsettled += bytes;
        if (!paused && !sink.isWritable()) {
            paused = true;
            room = new CompletableFuture<>();
            unsettled += sourceWindow;
            source.config().setAutoRead(false);
        }
    }

    /**
     * Sends what has been written. A few bytes wait until the loop has read its other sockets, because a run of
     * writes costs much less than the same writes one by one. More do not wait, as they are not yet counted.
     */
    public void flush() {
        if (unsettled > FEW) {
            flushNow();
        } else if (!flushDue) {
            flushDue = true;
            sink.eventLoop().execute(this::flushNow);
        }
    }

    private void flushNow() {
        flushDue = false;
        Channels.flush(sink);
        ChannelFuture write = lastWrite;
        long waiting = unsettled;
        lastWrite = null;
        unsettled = 0;
        if (write != null && !write.isDone()) {
            try {
                quota.reserve(waiting);
                write.addListener(done -> quota.release(waiting));
            } catch (RejectedException refusal) {
                refused.accept(refusal);
            }
        }
    }

    public void sinkWritabilityChanged() {
        if (paused && sink.isWritable()) {
            paused = false;
            source.config().setAutoRead(!held);
            room.complete(null);
        }
    }

    @Override
    public CompletableFuture<?> room() {
        return room;
    }

    @Override
    public void hold(boolean busy) {
        if (held != busy) {
            held = busy;
            source.config().setAutoRead(!held && !paused);
        }
    }

    @Override
    public int windowOnHold() {
        return paused ? 0 : sourceWindow;
    }

    public boolean paused() {
        return paused || held;
    }
}

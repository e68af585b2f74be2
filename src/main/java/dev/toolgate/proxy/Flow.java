package dev.toolgate.proxy;

import dev.toolgate.proxy.wire.Refusal;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import org.jspecify.annotations.Nullable;

/**
 * Bytes on their way from one channel to another. This is the gateway's one backpressure rule: the source is read
 * only while the sink is writable, and whatever a flush leaves waiting counts against the caller's memory.
 */
final class Flow {
    private final Channel source;
    private final int sourceWindow;
    private final Channel sink;
    private final Quota quota;
    private @Nullable ChannelFuture lastWrite;
    private long unsettled;
    private boolean paused;
    private boolean held;

    Flow(Channel source, int sourceWindow, Channel sink, Quota quota) {
        this.source = source;
        this.sourceWindow = sourceWindow;
        this.sink = sink;
        this.quota = quota;
    }

    void wrote(int bytes, ChannelFuture write) {
        lastWrite = write;
        unsettled += bytes;
        if (!paused && !sink.isWritable()) {
            paused = true;
            unsettled += sourceWindow;
            source.config().setAutoRead(false);
        }
    }

    /** To be called after the sink is flushed. */
    void settle() throws Refusal {
        ChannelFuture write = lastWrite;
        long waiting = unsettled;
        lastWrite = null;
        unsettled = 0;
        if (write != null && !write.isDone()) {
            quota.reserve(waiting);
            write.addListener(done -> quota.release(waiting));
        }
    }

    void sinkWritabilityChanged() {
        if (paused && sink.isWritable()) {
            paused = false;
            source.config().setAutoRead(!held);
        }
    }

    /** Stops reading while something between source and sink is busy, or starts again. */
    void hold(boolean busy) {
        if (held != busy) {
            held = busy;
            source.config().setAutoRead(!held && !paused);
        }
    }

    boolean paused() {
        return paused || held;
    }
}

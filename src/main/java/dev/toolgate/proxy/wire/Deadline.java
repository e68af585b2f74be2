package dev.toolgate.proxy.wire;

import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One timeout at a time, on one event loop. Moving it later costs no scheduling, which matters because a
 * kept-alive connection does that for every request.
 */
public final class Deadline {
    private final EventLoop loop;
    private @Nullable Runnable action;
    private long due;
    private io.netty.util.concurrent.@Nullable Future<?> wakeUp;
    private long wakeUpAt;

    public Deadline(EventLoop loop) {
        this.loop = loop;
    }

    public void set(Duration delay, Runnable action) {
        this.action = action;
        due = System.nanoTime() + delay.toNanos();
        if (wakeUp == null || due - wakeUpAt < 0) {
            schedule();
        }
    }

    public boolean isSet() {
        return action != null;
    }

    /** Turns the alarm off, expecting it to be set again. */
    public void clear() {
        action = null;
    }

    /** Turns the alarm off and frees its place in the loop's queue. */
    public void cancel() {
        action = null;
        unschedule();
    }

    private void schedule() {
        unschedule();
        wakeUpAt = due;
        wakeUp = loop.schedule(this::wake, due - System.nanoTime(), TimeUnit.NANOSECONDS);
    }

    private void unschedule() {
        if (wakeUp != null) {
            wakeUp.cancel(false);
            wakeUp = null;
        }
    }

    private void wake() {
        wakeUp = null;
        Runnable pending = action;
        if (pending == null) {
            return;
        }
        if (due - System.nanoTime() > 0) {
            schedule();
        } else {
            action = null;
            pending.run();
        }
    }
}

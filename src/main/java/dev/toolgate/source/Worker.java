package dev.toolgate.source;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.Closeable;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One thread that runs tasks in order. It outlives a task that fails, and drops one that comes after closing. */
public final class Worker implements Executor, Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Worker.class);

    /** A task that runs for longer than this has stalled. */
    static final Duration STALL = Duration.ofSeconds(30);

    private final String name;
    private final Runnable onFailure;
    private final ScheduledThreadPoolExecutor thread;
    private volatile @Nullable Long busySince;
    private volatile @Nullable String failure;

    public Worker(String name) {
        this(name, () -> {});
    }

    /** {@code onFailure} runs on the thread when a task fails, and not again until {@link #recovered}. */
    public Worker(String name, Runnable onFailure) {
        this.name = name;
        this.onFailure = onFailure;
        thread = new ScheduledThreadPoolExecutor(
                1,
                new ThreadFactoryBuilder().setNameFormat(name).setDaemon(true).build(),
                new ThreadPoolExecutor.DiscardPolicy());
    }

    @Override
    public void execute(Runnable task) {
        after(Duration.ZERO, task);
    }

    public void after(Duration delay, Runnable task) {
        thread.schedule(() -> run(task), delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** Says so if the thread has stopped or stalled, or a task has failed. {@code now} is a {@link System#nanoTime}. */
    public Optional<String> trouble(long now) {
        Long since = busySince;
        if (thread.isShutdown()) {
            return Optional.of(name + " has stopped");
        }
        if (since != null && now - since > STALL.toNanos()) {
            return Optional.of(name + " has been stalled for " + TimeUnit.NANOSECONDS.toSeconds(now - since) + " s");
        }
        return Optional.ofNullable(failure);
    }

    /** The work of the tasks that failed has been made up for. */
    public void recovered() {
        failure = null;
    }

    @Override
    public void close() {
        thread.shutdownNow();
        if (!Uninterruptibles.awaitTerminationUninterruptibly(thread, Duration.ofSeconds(2))) {
            LOG.warn("stopping without waiting for {}", name);
        }
    }

    private void run(Runnable task) {
        busySince = System.nanoTime();
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            boolean first = failure == null;
            // Only the class: a message may quote a Secret, and anyone may ask for readiness.
            failure = name + " failed with " + e.getClass().getSimpleName();
            if (first) {
                onFailure.run();
            }
            if (!thread.isShutdown()) {
                LOG.error("{} failed; the last policy stays in force", name, e);
            }
        } finally {
            busySince = null;
        }
    }
}

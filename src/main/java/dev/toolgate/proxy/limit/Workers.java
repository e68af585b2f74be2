package dev.toolgate.proxy.limit;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * The threads for work that would hold up an event loop. A task cannot be interrupted for another, so large bodies
 * have threads of their own, and a short task never waits for one.
 */
public record Workers(ExecutorService quick, ExecutorService bulk) implements AutoCloseable {
    /** The largest body that is a short task. */
    static final long MAX_QUICK_BYTES = 1024 * 1024;

    /** Some of them wait for the disk, so this does not follow the processors. */
    private static final int QUICK_THREADS = 8;

    /** A thread makes up to four copies of a body, and all of them together get half of the heap. */
    private static final int HEAP_PER_BODY = 8;

    public static Workers forBodiesUpTo(long maxBodySize) {
        Runtime runtime = Runtime.getRuntime();
        long bulk = Math.min(runtime.availableProcessors() / 2, runtime.maxMemory() / HEAP_PER_BODY / maxBodySize);
        return new Workers(pool("toolgate-worker", QUICK_THREADS), pool("toolgate-bulk", (int) Math.max(1, bulk)));
    }

    /** Its queue holds at most one task of each caller: see {@link Turns}. */
    private static ExecutorService pool(String name, int threads) {
        return Executors.newFixedThreadPool(threads, new DefaultThreadFactory(name, true));
    }

    @Override
    public void close() {
        quick.shutdown();
        bulk.shutdown();
    }
}

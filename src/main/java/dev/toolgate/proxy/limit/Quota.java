package dev.toolgate.proxy.limit;

import com.google.common.math.LongMath;
import com.google.common.util.concurrent.MoreExecutors;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.proxy.wire.Limits;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** One caller's share of the gateway, across all its connections. */
public final class Quota {
    /** A caller holding no more than this may use the last eighth of the memory, which greedy ones cannot take. */
    private static final long SMALL_CALLER = 1024 * 1024;

    private static final long OVERDRAFT = 4 * 1024 * 1024;

    private final AtomicInteger connections = new AtomicInteger();
    private final AtomicInteger streams = new AtomicInteger();
    private final AtomicLong memory = new AtomicLong();
    private final AtomicLong memoryInAll;
    private final Limits limits;
    private final Executor worker;
    private final Runnable onIdle;

    Quota(Limits limits, AtomicLong memoryInAll, Executor workers, Runnable onIdle) {
        this.onIdle = onIdle;
        this.limits = limits;
        this.memoryInAll = memoryInAll;
        this.worker = MoreExecutors.newSequentialExecutor(workers);
    }

    /** Runs this caller's costly work one task at a time, so that it keeps at most one thread busy. */
    public Executor worker() {
        return worker;
    }

    void openConnection() {
        connections.incrementAndGet();
    }

    public boolean hasTooManyConnections() {
        return connections.get() > limits.connectionsPerCaller();
    }

    /** Whether nothing of this caller's is left: a request may be with a worker after its connection has closed. */
    boolean isIdle() {
        return connections.get() == 0 && streams.get() == 0;
    }

    public void openStream(long headWeight) throws RejectedException {
        reserve(headWeight);
        if (streams.incrementAndGet() > limits.streamsPerCaller()) {
            closeStream(headWeight);
            throw RejectedException.blocked(
                    Reason.TOO_MANY_STREAMS,
                    429,
                    "this caller has " + limits.streamsPerCaller() + " requests open (--max-streams-per-caller)");
        }
    }

    public void closeStream(long headWeight) {
        release(headWeight);
        streams.decrementAndGet();
        leaveIfIdle();
    }

    public void closeConnection() {
        connections.decrementAndGet();
        leaveIfIdle();
    }

    private void leaveIfIdle() {
        if (isIdle()) {
            onIdle.run();
        }
    }

    public void reserve(long bytes) throws RejectedException {
        take(bytes, limits.bodyMemoryPerCaller(), limits.bodyMemory() / 8);
    }

    /**
     * As {@link #reserve}, but it may go a little further. It is for memory whose lack closes a whole connection, so
     * that a request, which can be answered, is refused first.
     */
    void overdraw(long bytes) throws RejectedException {
        take(bytes, LongMath.saturatedAdd(limits.bodyMemoryPerCaller(), OVERDRAFT), limits.bodyMemory() / 16);
    }

    private void take(long bytes, long share, long reserveForSmallCallers) throws RejectedException {
        long own = memory.addAndGet(bytes);
        long all = memoryInAll.addAndGet(bytes);
        if (own > share) {
            release(bytes);
            throw RejectedException.blocked(
                    Reason.BODY_MEMORY_FULL,
                    429,
                    "this caller's traffic needs over " + limits.bodyMemoryPerCaller()
                            + " bytes of memory (--max-body-memory-per-caller)");
        }
        if (all > limits.bodyMemory() - (own > SMALL_CALLER ? reserveForSmallCallers : 0)) {
            release(bytes);
            throw RejectedException.blocked(
                    Reason.BODY_MEMORY_FULL,
                    503,
                    "the gateway's " + limits.bodyMemory() + " bytes for bodies are in use (--max-body-memory)");
        }
    }

    public void release(long bytes) {
        memory.addAndGet(-bytes);
        memoryInAll.addAndGet(-bytes);
    }
}

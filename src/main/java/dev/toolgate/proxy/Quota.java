package dev.toolgate.proxy;

import com.google.common.util.concurrent.MoreExecutors;
import dev.toolgate.policy.Reason;
import dev.toolgate.proxy.wire.Limits;
import dev.toolgate.proxy.wire.Refusal;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** One caller's share of the gateway, across all its connections. */
final class Quota {
    /** A caller holding no more than this may use the last eighth of the memory, which greedy ones cannot take. */
    private static final long MODEST = 1024 * 1024;

    private final AtomicInteger connections = new AtomicInteger();
    private final AtomicInteger streams = new AtomicInteger();
    private final AtomicLong memory = new AtomicLong();
    private final AtomicLong memoryInAll;
    private final Limits limits;
    private final Executor judge;

    Quota(Limits limits, AtomicLong memoryInAll, Executor judges) {
        this.limits = limits;
        this.memoryInAll = memoryInAll;
        this.judge = MoreExecutors.newSequentialExecutor(judges);
    }

    /** Judges this caller's costly bodies one at a time, so that it keeps at most one thread busy. */
    Executor judge() {
        return judge;
    }

    int countConnections(int change) {
        return connections.addAndGet(change);
    }

    boolean hasTooManyConnections() {
        return connections.get() > limits.connectionsPerCaller();
    }

    void openStream() throws Refusal {
        if (streams.incrementAndGet() > limits.streamsPerCaller()) {
            closeStream();
            throw Refusal.blocked(
                    Reason.TOO_MANY_STREAMS,
                    429,
                    "this caller has " + limits.streamsPerCaller() + " requests open (--max-streams-per-caller)");
        }
    }

    void closeStream() {
        streams.decrementAndGet();
    }

    void reserve(long bytes) throws Refusal {
        long own = memory.addAndGet(bytes);
        long all = memoryInAll.addAndGet(bytes);
        if (own > limits.bodyMemoryPerCaller()) {
            release(bytes);
            throw Refusal.blocked(
                    Reason.BODY_MEMORY_FULL,
                    429,
                    "this caller's bodies need over " + limits.bodyMemoryPerCaller()
                            + " bytes of memory (--max-body-memory-per-caller)");
        }
        if (all > limits.bodyMemory() - (own > MODEST ? limits.bodyMemory() / 8 : 0)) {
            release(bytes);
            throw Refusal.blocked(
                    Reason.BODY_MEMORY_FULL,
                    503,
                    "the gateway's " + limits.bodyMemory() + " bytes for bodies are in use (--max-body-memory)");
        }
    }

    void release(long bytes) {
        memory.addAndGet(-bytes);
        memoryInAll.addAndGet(-bytes);
    }
}

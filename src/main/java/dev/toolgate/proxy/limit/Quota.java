package dev.toolgate.proxy.limit;

import com.google.common.math.LongMath;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.proxy.wire.Limits;
import io.netty.channel.EventLoop;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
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
    private final Executor quick;
    private final Executor bulk;
    private final Map<EventLoop, Executor> loops = new ConcurrentHashMap<>(2);
    private final Runnable onIdle;

    Quota(Limits limits, AtomicLong memoryInAll, Workers workers, Runnable onIdle) {
        this.onIdle = onIdle;
        this.limits = limits;
        this.memoryInAll = memoryInAll;
        this.quick = new Turns(workers.quick());
        this.bulk = new Turns(workers.bulk());
    }

    /** Runs work on that many bytes, in turn with other callers' work of the same kind. */
    public Executor worker(long bytes) {
        return bytes > Workers.MAX_QUICK_BYTES ? bulk : quick;
    }

    /** Runs one of this caller's tasks in each turn of that loop, however many streams the caller has on it. */
    public Executor turnsOf(EventLoop loop) {
        // A task given to execute() would run before the loop has looked at its sockets again.
        return loops.computeIfAbsent(loop, key -> new Turns(task -> loop.schedule(task, 0, TimeUnit.NANOSECONDS)));
    }

    void openConnection() {
        connections.incrementAndGet();
    }

    public boolean hasTooManyConnections() {
        return connections.get() > limits.connectionsPerCaller();
    }

    /** Whether nothing of this caller's is left: a message may be with a worker after its connection has closed. */
    boolean isIdle() {
        return connections.get() == 0 && streams.get() == 0 && memory.get() == 0;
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
        memoryInAll.addAndGet(-bytes);
        if (memory.addAndGet(-bytes) == 0) {
            leaveIfIdle();
        }
    }

    public int connections() {
        return connections.get();
    }
}

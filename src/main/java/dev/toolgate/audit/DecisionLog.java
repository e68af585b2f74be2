package dev.toolgate.audit;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.toolgate.audit.chain.Chain;
import dev.toolgate.audit.chain.Signer;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes one JSON line for each decision. A slow or full disk never holds up a request: the records that it costs are
 * counted and reported instead.
 */
public final class DecisionLog implements Closeable {
    static final int CAPACITY = 16_384;

    private static final Logger LOG = LoggerFactory.getLogger(DecisionLog.class);
    private static final int BATCH = 512;
    // Past the capacity, each caller may add a few lines for every batch, so that a flood costs only its own.
    private static final int OVERFLOW = 8192;
    private static final int OVERFLOW_PER_CALLER = 256;

    // While lines come the writer polls, because waking it would cost each request a system call.
    private static final Duration POLL = Duration.ofMillis(20);
    // Each write locks the file and reads where other processes have got to, so a busy log waits for a batch to fill.
    private static final Duration BUSY_POLL = Duration.ofMillis(200);
    private static final int BUSY_LINES = 24;
    // With nothing to write, the next line wakes it. It still looks for a change of policy to sign.
    private static final Duration IDLE_POLL = Duration.ofMillis(200);
    private static final Duration REPORT_INTERVAL = Duration.ofSeconds(10);
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(5);

    private final LogTarget target;
    private final LineSink sink;
    private final @Nullable Signer signer;
    private final @Nullable Chain chain;
    private final Queue<LineSink.Line> queue = new ConcurrentLinkedQueue<>();
    private final Semaphore room = new Semaphore(CAPACITY + OVERFLOW);
    private final Multiset<String> overflow = ConcurrentHashMultiset.create();
    private final AtomicLong lost = new AtomicLong();
    private final Thread writer = new Thread(this::writeUntilClosed, "toolgate-decision-log");
    private final AtomicBoolean batchIsFull = new AtomicBoolean();
    private final AtomicBoolean idle = new AtomicBoolean();
    private volatile boolean closed;

    // Only the writer touches these.
    private @Nullable Exception failure;
    private long reported;
    private long nextReport = System.nanoTime();

    private DecisionLog(LogTarget target, LineSink sink, @Nullable Signer signer, @Nullable Chain chain) {
        this.target = target;
        this.sink = sink;
        this.signer = signer;
        this.chain = chain;
    }

    /**
     * Appends to an owner-only file, and rotates it so that all its files together stay within the size.
     *
     * @param signer null to leave it unsigned
     */
    public static DecisionLog toFile(Path path, long maxTotalBytes, @Nullable Signer signer) throws IOException {
        Path file = RotatingFile.prepare(path);
        Chain chain = started(signer == null ? null : signer.chainOf(file));
        return start(new DecisionLog(
                new LogTarget(file, maxTotalBytes), new RotatingFile(file, maxTotalBytes, chain), signer, chain));
    }

    /** Writes to a stream, such as standard output, that stays open when the log closes. */
    public static DecisionLog toStream(OutputStream out, @Nullable Signer signer) {
        Chain chain = started(signer == null ? null : signer.chainOfStream());
        return start(new DecisionLog(LogTarget.STREAM, new StreamSink(out, chain), signer, chain));
    }

    private static @Nullable Chain started(@Nullable Chain chain) {
        if (chain != null) {
            chain.started();
        }
        return chain;
    }

    private static DecisionLog start(DecisionLog log) {
        log.writer.setDaemon(true);
        log.writer.start();
        return log;
    }

    LogTarget target() {
        return target;
    }

    /** Where a dead process's lines go. This log must still be idle. */
    LineSink sinkFor(LogTarget theirs) throws IOException {
        if (Objects.equals(theirs.file(), target.file())) {
            return sink;
        }
        if (theirs.file() == null) {
            throw new IOException("its lines are for standard output (--decision-log -)");
        }
        Path file = RotatingFile.prepare(theirs.file());
        return new RotatingFile(file, theirs.maxBytes(), signer == null ? null : signer.chainOf(file));
    }

    /** Never blocks and does no I/O. */
    void accept(LineSink.Line line) {
        if (isPastItsShare(line) || !room.tryAcquire()) {
            lose(line);
            return;
        }
        queue.add(line);
        if (closed && queue.remove(line)) {
            lose(line);
        } else if ((idle.get() && idle.getAndSet(false)) || hasJustFilledABatch()) {
            LockSupport.unpark(writer);
        }
    }

    private boolean hasJustFilledABatch() {
        return room.availablePermits() <= CAPACITY + OVERFLOW - BATCH && batchIsFull.compareAndSet(false, true);
    }

    private boolean isPastItsShare(LineSink.Line line) {
        int free = room.availablePermits();
        return free <= OVERFLOW
                && (free == 0
                        || overflow.add(LogLines.source(line.text(), 0, line.text().length), 1) >= OVERFLOW_PER_CALLER);
    }

    private void lose(LineSink.Line line) {
        line.lineDone();
        lost.incrementAndGet();
    }

    /** How many records were accepted but never written. */
    public long lost() {
        return lost.get();
    }

    /** How many written lines rotation has removed. */
    public long rotatedAway() {
        return sink.rotatedAway();
    }

    /** False once its thread has died. */
    public boolean isAlive() {
        return closed || writer.isAlive();
    }

    /** Makes the log's file again at once, if it has been moved away. The next line would do so too. */
    public void reopen() {
        try {
            sink.reopen();
        } catch (IOException e) {
            LOG.error("Cannot reopen the decision log: {}", e.toString());
        }
    }

    /** Writes what is queued, unless the output stays stuck for several seconds. */
    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        LockSupport.unpark(writer);
        Uninterruptibles.joinUninterruptibly(writer, CLOSE_TIMEOUT);
        if (writer.isAlive()) {
            while (queue.poll() != null) {
                lost.incrementAndGet();
            }
            LOG.error("The decision log's output is stuck; at least {} records were not written", lost());
        }
    }

    private void writeUntilClosed() {
        boolean last;
        int lines = 0;
        do {
            awaitLines(lines);
            last = closed;
            lines = 0;
            List<LineSink.Line> batch;
            do {
                batch = nextBatch();
                lines += batch.size();
                write(batch);
                reportLosses(last);
                if (chain != null && chain.isDue(lost())) {
                    sign(unused -> {});
                }
            } while (batch.size() == BATCH);
        } while (!last);
        sign(Chain::stopped);
    }

    private void awaitLines(int lastWritten) {
        if (lastWritten == 0) {
            idle.set(true);
            if (queue.isEmpty()) {
                LockSupport.parkNanos(IDLE_POLL.toNanos());
            }
            idle.set(false);
        }
        if (!closed && (lastWritten > 0 || !queue.isEmpty())) {
            LockSupport.parkNanos((lastWritten < BUSY_LINES ? POLL : BUSY_POLL).toNanos());
        }
    }

    private void sign(Consumer<Chain> event) {
        try {
            sink.sign(event);
        } catch (IOException e) {
            requireNonNull(chain).failed(e);
        }
    }

    private List<LineSink.Line> nextBatch() {
        List<LineSink.Line> batch = new ArrayList<>();
        for (LineSink.Line line; batch.size() < BATCH && (line = queue.poll()) != null; ) {
            batch.add(line);
        }
        room.release(batch.size());
        overflow.clear();
        batchIsFull.set(false);
        return batch;
    }

    private void write(List<LineSink.Line> batch) {
        Queue<LineSink.Line> lines = new ArrayDeque<>(batch);
        try {
            sink.write(lines);
        } catch (IOException | RuntimeException e) {
            failure = e;
            lines.forEach(this::lose);
        }
    }

    private void reportLosses(boolean last) {
        long total = lost();
        if (total > reported && (last || System.nanoTime() - nextReport >= 0)) {
            String cause = failure == null ? "they came faster than its output took them" : failure.toString();
            LOG.error("The decision log lost {} records: {}", total - reported, cause);
            failure = null;
            reported = total;
            nextReport = System.nanoTime() + REPORT_INTERVAL.toNanos();
        }
    }
}

package dev.toolgate.audit;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.toolgate.policy.decision.DecisionRecord;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes one JSON line for each decision. A slow or full disk never holds up a request: the records that it costs are
 * counted and reported instead.
 */
public final class DecisionLog implements Consumer<DecisionRecord>, Closeable {
    static final int CAPACITY = 16_384;

    private static final Logger LOG = LoggerFactory.getLogger(DecisionLog.class);
    private static final int BATCH = 512;
    // The writer polls, because waking it would cost each request a system call.
    private static final Duration POLL = Duration.ofMillis(20);
    private static final Duration REPORT_INTERVAL = Duration.ofSeconds(10);
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(5);

    private final LineSink sink;
    private final Queue<LogEntry> queue = new ConcurrentLinkedQueue<>();
    private final Semaphore room = new Semaphore(CAPACITY);
    private final AtomicLong lost = new AtomicLong();
    private final Thread writer = new Thread(this::writeUntilClosed, "toolgate-decision-log");
    private volatile boolean closed;

    // Only the writer touches these.
    private @Nullable Exception failure;
    private long reported;
    private long nextReport = System.nanoTime();

    private DecisionLog(LineSink sink) {
        this.sink = sink;
    }

    /** Appends to an owner-only file, and rotates it so that all its files together stay within the size. */
    public static DecisionLog toFile(Path file, long maxTotalBytes) throws IOException {
        return start(new RotatingFile(file, maxTotalBytes));
    }

    /** Writes to a stream, such as standard output, that stays open when the log closes. */
    public static DecisionLog toStream(OutputStream out) {
        return start(lines -> {
            out.write(lines.array(), lines.arrayOffset() + lines.position(), lines.remaining());
            out.flush();
            if (out instanceof PrintStream quiet && quiet.checkError()) {
                throw new IOException("the stream is closed or full");
            }
        });
    }

    private static DecisionLog start(LineSink sink) {
        DecisionLog log = new DecisionLog(sink);
        log.writer.setDaemon(true);
        log.writer.start();
        return log;
    }

    /** Never blocks and does no I/O. */
    @Override
    public void accept(DecisionRecord record) {
        if (!room.tryAcquire()) {
            lost.incrementAndGet();
            return;
        }
        LogEntry entry = LogEntry.of(record);
        queue.add(entry);
        if (closed && queue.remove(entry)) {
            lost.incrementAndGet();
        }
    }

    /** How many records were accepted but never written. */
    public long lost() {
        return lost.get();
    }

    /** Writes what is queued, unless the output stays stuck for several seconds. */
    @Override
    public void close() {
        closed = true;
        LockSupport.unpark(writer);
        Uninterruptibles.joinUninterruptibly(writer, CLOSE_TIMEOUT);
        if (writer.isAlive()) {
            while (queue.poll() != null) {
                lost.incrementAndGet();
            }
            LOG.error("The decision log's output is stuck; at least {} records are lost", lost());
        }
    }

    private void writeUntilClosed() {
        boolean last;
        do {
            LockSupport.parkNanos(POLL.toNanos());
            last = closed;
            List<LogEntry> batch;
            do {
                batch = nextBatch();
                write(batch);
                reportLosses(last);
            } while (batch.size() == BATCH);
        } while (!last);
    }

    private List<LogEntry> nextBatch() {
        List<LogEntry> batch = Stream.generate(queue::poll)
                .limit(BATCH)
                .takeWhile(Objects::nonNull)
                .toList();
        room.release(batch.size());
        return batch;
    }

    private void write(List<LogEntry> batch) {
        if (batch.isEmpty()) {
            return;
        }
        ByteBuffer lines = ByteBuffer.wrap(JsonLines.encode(batch));
        try {
            sink.write(lines);
        } catch (IOException | RuntimeException e) {
            failure = e;
            lost.addAndGet(IntStream.range(lines.position(), lines.limit())
                    .filter(i -> lines.get(i) == '\n')
                    .count());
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

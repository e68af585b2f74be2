package dev.toolgate.audit.webhook;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.toolgate.expression.ExpressionException;
import dev.toolgate.net.OutboundHttp;
import dev.toolgate.policy.decision.AuditTrigger;
import dev.toolgate.policy.decision.DecisionRecord;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns decisions into audit events. It stores and sends them on one thread that no request waits for. */
public final class Webhooks implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Webhooks.class);
    private static final int MAX_WAITING_BYTES = 32 << 20;
    private static final int MAX_BATCH = 500;
    private static final long TICK_MILLIS = 100;
    private static final long GATHER_MILLIS = 10;
    private static final Duration AFTER_DISK_FAILURE = Duration.ofSeconds(1);
    private static final Duration LAST_DELIVERIES = Duration.ofSeconds(3);

    /** A decision's events, and roughly the memory that they keep alive. */
    private record Waiting(List<Event> events, int weight, Runnable done) {}

    private final @Nullable Path file;
    private final long maxBytes;
    private final OutboundHttp http;
    private final AuditCounts counts = new AuditCounts();
    private final Queue<Waiting> waiting = new ConcurrentLinkedQueue<>();
    private final Queue<Attempt> ended = new ConcurrentLinkedQueue<>();
    private final Semaphore room = new Semaphore(MAX_WAITING_BYTES);
    private final Thread thread = new Thread(this::work, "toolgate-audit");
    private final AtomicBoolean started = new AtomicBoolean();
    private volatile @Nullable Instant stopAt;

    /** While events keep coming they share a transaction: one each would take processor time from the callers. */
    private volatile boolean gathering;

    // The thread's own. What could not be stored stays in the batch for the next try.
    private final List<Event> events = new ArrayList<>();
    private final List<Waiting> batch = new ArrayList<>();
    private final List<Attempt> attempts = new ArrayList<>();
    private @Nullable Outbox outbox;

    /**
     * Events left in the file are sent at once. Otherwise nothing is opened until {@link #expect} or an event.
     *
     * @param file null to keep events in memory only
     */
    public Webhooks(@Nullable Path file, long maxBytes, OutboundHttp http) throws IOException {
        this.file = file;
        this.maxBytes = maxBytes;
        this.http = http;
        thread.setDaemon(true);
        if (file != null && Files.exists(file)) {
            outbox = new Outbox(EventStore.open(file), maxBytes, counts);
            expect();
        }
    }

    /** Opens the store ahead of the first event. */
    public void expect() {
        if (started.compareAndSet(false, true)) {
            thread.start();
        }
    }

    public AuditCounts counts() {
        return counts;
    }

    /** The events of a final record. Those whose expressions fail are counted as lost. */
    public List<Event> render(DecisionRecord record, List<AuditTrigger> triggers) {
        return render(record, triggers, true);
    }

    /** The events of a record that a final one is to replace, so nothing is lost yet if an expression fails. */
    public List<Event> preview(DecisionRecord record, List<AuditTrigger> triggers) {
        return render(record, triggers, false);
    }

    private List<Event> render(DecisionRecord record, List<AuditTrigger> triggers, boolean isFinal) {
        List<Event> rendered = new ArrayList<>();
        for (int i = 0; i < triggers.size(); i++) {
            AuditTrigger trigger = triggers.get(i);
            try {
                Event event = Event.of(trigger, record.id() + "-" + i, record.time());
                if (event != null) {
                    rendered.add(event);
                }
            } catch (ExpressionException | RuntimeException e) {
                if (isFinal) {
                    counts.lose(
                            AuditCounts.Loss.EXPRESSION,
                            1,
                            Event.entryOf(trigger) + " failed for decision " + record.id() + ": " + e.getMessage());
                }
            }
        }
        return rendered;
    }

    /**
     * Never blocks and does no I/O.
     *
     * @param bytes the length of their text
     * @param done run once they are stored, or counted as lost
     */
    public void accept(List<Event> rendered, int bytes, Runnable done) {
        int weight = 512 * rendered.size() + bytes;
        if (room.tryAcquire(weight)) {
            enqueue(new Waiting(rendered, weight, done));
        } else {
            counts.lose(AuditCounts.Loss.NOT_WRITTEN, rendered.size(), "the audit store is not keeping up");
            done.run();
        }
    }

    /** As {@link #accept}, for events from a journal, whose size bounds them already. */
    public void recover(List<Event> rendered, Runnable done) {
        enqueue(new Waiting(rendered, 0, done));
    }

    private void enqueue(Waiting decision) {
        waiting.add(decision);
        expect();
        if (!gathering) {
            LockSupport.unpark(thread);
        }
    }

    private void work() {
        boolean failing = false;
        while (!isDone(failing)) {
            try {
                boolean busy = !waiting.isEmpty();
                gathering = busy;
                boolean caughtUp = step();
                failing = false;
                if (caughtUp && ended.isEmpty() && (busy || waiting.isEmpty())) {
                    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(busy ? GATHER_MILLIS : TICK_MILLIS));
                }
            } catch (IOException | RuntimeException e) {
                if (!failing) {
                    LOG.error("cannot use the audit store; events wait in memory: {}", e.getMessage());
                }
                failing = true;
                Uninterruptibles.sleepUninterruptibly(AFTER_DISK_FAILURE);
            }
        }
    }

    private boolean isDone(boolean failing) {
        Instant deadline = stopAt;
        return deadline != null
                && (failing
                        || (waiting.isEmpty()
                                && (outbox == null
                                        || !outbox.isDelivering()
                                        || Instant.now().isAfter(deadline))));
    }

    /** Says whether it took all that was waiting. */
    private boolean step() throws IOException {
        if (outbox == null) {
            outbox = new Outbox(file == null ? EventStore.inMemory() : EventStore.open(file), maxBytes, counts);
        }
        while (events.size() < MAX_BATCH && !waiting.isEmpty()) {
            Waiting decision = waiting.remove();
            room.release(decision.weight());
            events.addAll(decision.events());
            batch.add(decision);
        }
        boolean caughtUp = waiting.isEmpty();
        while (!ended.isEmpty()) {
            attempts.add(ended.remove());
        }
        outbox.record(events, attempts, Instant.now());
        events.clear();
        attempts.clear();
        batch.forEach(decision -> decision.done().run());
        batch.clear();
        outbox.forEachDue(
                Instant.now(),
                stored -> http.send(stored.event().request()).thenAccept(outcome -> {
                    ended.add(new Attempt(stored, outcome));
                    LockSupport.unpark(thread);
                }));
        return caughtUp;
    }

    /** Stores what is waiting, and gives working receivers a moment to take it. */
    @Override
    public void close() throws IOException {
        if (stopAt != null) {
            return;
        }
        stopAt = Instant.now().plus(LAST_DELIVERIES);
        LockSupport.unpark(thread);
        Uninterruptibles.joinUninterruptibly(thread);
        long unstored = events.size() + waiting.size() + (file == null ? counts.pending() + counts.parked() : 0);
        if (unstored > 0) {
            LOG.error("{} audit events were neither delivered nor stored", unstored);
        }
        if (outbox != null) {
            outbox.close();
        }
    }
}

package dev.toolgate.audit.webhook;

import com.google.common.primitives.Ints;
import com.google.common.util.concurrent.RateLimiter;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.toolgate.expression.ExpressionException;
import dev.toolgate.net.OutboundHttp;
import dev.toolgate.os.LockFile;
import dev.toolgate.policy.decision.AuditTrigger;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.sqlite.DamagedException;
import dev.toolgate.sqlite.Database;
import dev.toolgate.sqlite.RecoveringDatabase;
import dev.toolgate.sqlite.StoreHealth;
import java.io.Closeable;
import java.io.IOException;
import java.net.URI;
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
    private final OutboundHttp operatorHttp;
    private final AuditCounts counts = new AuditCounts();
    private final Queue<Waiting> waiting = new ConcurrentLinkedQueue<>();
    private final StoreHealth health = new StoreHealth();
    private final Semaphore room = new Semaphore(MAX_WAITING_BYTES);
    private final Thread thread = new Thread(this::work, "toolgate-audit");
    private final AtomicBoolean started = new AtomicBoolean();
    private volatile @Nullable Instant stopAt;

    /** While events keep coming they share a transaction: one each would take processor time from the callers. */
    private volatile boolean gathering;

    // The thread's own. What could not be stored stays in the batch for the next try.
    private final List<Event> events = new ArrayList<>();
    private final List<Waiting> batch = new ArrayList<>();
    private final RecoveringDatabase database;
    private @Nullable Opened opened;
    private @Nullable LockFile sender;
    private @Nullable IOException writeFailure;
    private Instant nextWrite = Instant.MIN;
    private long replacements;
    private final RateLimiter reports = RateLimiter.create(0.1);

    /** An event's id means nothing in another database, so each has its own queue of attempts that have ended. */
    private record Opened(Database database, Outbox outbox, Queue<Attempt> ended) {}

    /**
     * Events left in the file are sent at once. Otherwise nothing is opened until {@link #expect} or an event.
     *
     * @param file null to keep events in memory only
     * @param operatorHttp for checkpoints, whose URL is the operator's and not a policy's
     */
    public Webhooks(@Nullable Path file, long maxBytes, OutboundHttp http, OutboundHttp operatorHttp)
            throws IOException {
        this.operatorHttp = operatorHttp;
        this.file = file;
        this.maxBytes = maxBytes;
        this.http = http;
        this.database = new RecoveringDatabase(file, EventStore.SCHEMA, health);
        thread.setDaemon(true);
        if (file != null && Files.exists(file)) {
            try {
                database.current();
            } catch (IOException e) {
                // A full volume is no reason to stay down: the thread reports it, and tries again.
                if (freeOnVolume() >= Outbox.VOLUME_RESERVE) {
                    throw e;
                }
            }
            expect();
        }
    }

    public StoreHealth health() {
        return health;
    }

    /** False once its thread has died. */
    public boolean isAlive() {
        return stopAt != null || thread.getState() != Thread.State.TERMINATED;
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

    /** Posts a signed checkpoint of the decision log, as reliably as any event. */
    public void postCheckpoint(URI url, String json) {
        accept(List.of(Event.checkpoint(url, json)), json.length(), () -> {});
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
        while (!isDone()) {
            try {
                boolean busy = !waiting.isEmpty();
                gathering = busy;
                Opened store = open();
                boolean caughtUp = step(store);
                report(writeFailure);
                if (writeFailure != null
                        ? store.ended().isEmpty()
                        : caughtUp && store.ended().isEmpty() && (busy || waiting.isEmpty())) {
                    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(busy ? GATHER_MILLIS : TICK_MILLIS));
                }
            } catch (IOException | RuntimeException e) {
                report(e);
                Uninterruptibles.sleepUninterruptibly(AFTER_DISK_FAILURE);
            }
        }
    }

    private void report(@Nullable Exception failure) {
        if (failure != null && !health.isFailing() && reports.tryAcquire()) {
            LOG.error("cannot use the audit store; new events wait in memory: {}", failure.getMessage());
        }
        health.failing(failure != null);
    }

    private boolean isDone() {
        Instant deadline = stopAt;
        return deadline != null
                && (health.isFailing()
                        || (waiting.isEmpty()
                                && events.isEmpty()
                                && (opened == null
                                        || !opened.outbox().isDelivering()
                                        || Instant.now().isAfter(deadline))));
    }

    private Opened open() throws IOException {
        Database current = database.current();
        if (opened == null || !opened.database().equals(current)) {
            if (health.replacements() > replacements) {
                replacements = health.replacements();
                counts.lose(
                        AuditCounts.Loss.STORE_DAMAGED,
                        Ints.saturatedCast(counts.pending() + counts.parked()),
                        "they are in a store that was set aside");
                counts.holding(0, 0);
            }
            opened = new Opened(
                    current, new Outbox(new EventStore(current), maxBytes, counts), new ConcurrentLinkedQueue<>());
            nextWrite = Instant.MIN;
        }
        return opened;
    }

    /** Says whether it took all that was waiting. What is stored is delivered even while nothing can be written. */
    private boolean step(Opened store) throws IOException {
        Outbox outbox = store.outbox();
        while (events.size() < MAX_BATCH && !waiting.isEmpty()) {
            Waiting decision = waiting.remove();
            events.addAll(decision.events());
            batch.add(decision);
        }
        boolean caughtUp = waiting.isEmpty();
        Instant now = Instant.now();
        while (!store.ended().isEmpty()) {
            outbox.ended(store.ended().remove(), now);
        }
        if (now.isAfter(nextWrite)) {
            try {
                write(outbox, now);
            } catch (DamagedException e) {
                return false;
            } catch (IOException e) {
                writeFailure = e;
                nextWrite = now.plus(AFTER_DISK_FAILURE);
            }
        }
        outbox.count();
        if (isSender()) {
            outbox.forEachDue(
                    now,
                    stored -> (stored.event().isCheckpoint() ? operatorHttp : http)
                            .send(stored.event().request())
                            .thenAccept(outcome -> {
                                store.ended().add(new Attempt(stored, outcome));
                                LockSupport.unpark(thread);
                            }));
        }
        return caughtUp;
    }

    private void write(Outbox outbox, Instant now) throws IOException {
        outbox.limitGrowth(freeOnVolume());
        outbox.saveAttempts();
        if (!events.isEmpty()) {
            events.subList(0, outbox.addWhatFits(events, freeOnVolume(), now)).clear();
        }
        if (events.isEmpty()) {
            for (Waiting decision : batch) {
                room.release(decision.weight());
                decision.done().run();
            }
            batch.clear();
        }
        outbox.claimSpace();
        writeFailure = events.isEmpty() ? null : new IOException("the volume of " + file + " is full");
    }

    private long freeOnVolume() {
        return file == null ? Long.MAX_VALUE : file.toFile().getUsableSpace();
    }

    /** Of the processes that share a store, one sends its events, or each would arrive once for every process. */
    private boolean isSender() throws IOException {
        if (file != null && sender == null) {
            sender = LockFile.tryAcquire(file.resolveSibling("audit.lock"));
        }
        return file == null || sender != null;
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
        try (LockFile lock = sender) {
            database.close();
        }
    }
}

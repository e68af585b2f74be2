package dev.toolgate.audit.webhook;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.toolgate.expression.ExpressionException;
import dev.toolgate.expression.Facts;
import dev.toolgate.net.OutboundHttp;
import dev.toolgate.policy.MatchedRules;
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
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns decisions into audit events, stores them and sends them, all on one thread that no request waits for. */
public final class Webhooks implements Consumer<DecisionRecord>, Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Webhooks.class);
    private static final int MAX_WAITING_BYTES = 32 << 20;
    private static final int MAX_BATCH = 500;
    private static final long TICK_MILLIS = 100;
    private static final long GATHER_MILLIS = 10;
    private static final Duration AFTER_DISK_FAILURE = Duration.ofSeconds(1);
    private static final Duration LAST_DELIVERIES = Duration.ofSeconds(3);

    /** A decision's occasions, and roughly the memory that they keep alive. */
    private record Waiting(String id, Instant time, List<AuditTrigger> triggers, int weight) {}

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

    @Override
    public void accept(DecisionRecord record) {
        MatchedRules trail = record.decision().trail();
        List<AuditTrigger> triggers = trail == null ? List.of() : trail.triggers(record);
        if (triggers.isEmpty()) {
            return;
        }
        int weight = weigh(triggers);
        if (room.tryAcquire(weight)) {
            waiting.add(new Waiting(record.id(), record.time(), triggers, weight));
            expect();
            if (!gathering) {
                LockSupport.unpark(thread);
            }
        } else {
            counts.lose(AuditCounts.Loss.NOT_WRITTEN, triggers.size(), "the audit store is not keeping up");
        }
    }

    private static int weigh(List<AuditTrigger> triggers) {
        Facts.Request request = triggers.get(0).facts().request();
        return 512 * triggers.size()
                + request.path().length()
                + Stream.of(request.headers(), request.query())
                        .flatMap(map -> map.entrySet().stream())
                        .mapToInt(entry -> 96 + entry.toString().length())
                        .sum();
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
        for (int taken = 0; taken < MAX_BATCH && events.size() < MAX_BATCH && !waiting.isEmpty(); taken++) {
            render(waiting.remove());
        }
        boolean caughtUp = waiting.isEmpty();
        while (!ended.isEmpty()) {
            attempts.add(ended.remove());
        }
        outbox.record(events, attempts, Instant.now());
        events.clear();
        attempts.clear();
        outbox.forEachDue(
                Instant.now(),
                stored -> http.send(stored.event().request()).thenAccept(outcome -> {
                    ended.add(new Attempt(stored, outcome));
                    LockSupport.unpark(thread);
                }));
        return caughtUp;
    }

    private void render(Waiting decision) {
        room.release(decision.weight());
        for (int i = 0; i < decision.triggers().size(); i++) {
            AuditTrigger trigger = decision.triggers().get(i);
            try {
                Event event = Event.of(trigger, decision.id() + "-" + i, decision.time());
                if (event != null) {
                    events.add(event);
                }
            } catch (ExpressionException | RuntimeException e) {
                counts.lose(
                        AuditCounts.Loss.EXPRESSION,
                        1,
                        Event.entryOf(trigger) + " failed for decision " + decision.id() + ": " + e.getMessage());
            }
        }
    }

    /** Stores what is waiting, and gives working receivers a moment to take it. */
    @Override
    public void close() throws IOException {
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

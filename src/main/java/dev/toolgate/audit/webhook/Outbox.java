package dev.toolgate.audit.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.toolgate.net.Text;
import java.io.Closeable;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the store and each receiver's pace in step. For one thread. */
final class Outbox implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Outbox.class);
    private static final long ROW_OVERHEAD = 512;

    private final EventStore store;
    private final long maxBytes;
    private final AuditCounts counts;
    private final Map<String, ReceiverBackoff> backoffs = new HashMap<>();
    private long foreignVersion = -1;

    Outbox(EventStore store, long maxBytes, AuditCounts counts) {
        this.store = store;
        this.maxBytes = maxBytes;
        this.counts = counts;
    }

    /** Stores new events and the ends of attempts. If it throws, nothing has changed, and it can be called again. */
    void record(List<Event> events, List<Attempt> attempts, Instant now) throws IOException {
        followOtherProcesses();
        List<Event> admitted = admit(events);
        if (!admitted.isEmpty() || !attempts.isEmpty()) {
            store.atomically(() -> {
                for (Attempt attempt : attempts) {
                    store(attempt, now);
                }
                for (Event event : admitted) {
                    store.add(event, now);
                }
            });
        }
        attempts.forEach(attempt -> ended(attempt, now));
        for (Event event : admitted) {
            ReceiverBackoff backoff = backoff(event.receiver());
            backoff.pending++;
            backoff.idleUntil = Instant.MIN;
        }
        counts.lose(
                AuditCounts.Loss.STORE_FULL,
                events.size() - admitted.size(),
                "the audit store is full (--audit-store-size)");
        backoffs.values().removeIf(backoff -> backoff.pending + backoff.parked <= 0 && backoff.underWay.isEmpty());
        counts.holding(
                backoffs.values().stream().mapToLong(backoff -> backoff.pending).sum(),
                backoffs.values().stream().mapToLong(backoff -> backoff.parked).sum());
    }

    /** Hands out the events to send now. Each counts as under way until its attempt is recorded. */
    void forEachDue(Instant now, Consumer<EventStore.Stored> send) throws IOException {
        for (Map.Entry<String, ReceiverBackoff> entry : backoffs.entrySet()) {
            ReceiverBackoff backoff = entry.getValue();
            int room = backoff.room(now);
            if (room <= 0) {
                continue;
            }
            for (EventStore.Stored stored : store.next(entry.getKey(), room + backoff.underWay.size())) {
                Instant due = requireNonNull(stored.due());
                if (due.isAfter(now)) {
                    backoff.idleUntil = due;
                    break;
                }
                if (backoff.room(now) > 0 && backoff.underWay.add(stored.id())) {
                    send.accept(stored);
                }
            }
        }
    }

    /** Whether a receiver that is taking its events has more to come. */
    boolean isDelivering() {
        return backoffs.values().stream().anyMatch(backoff -> backoff.pending > 0 && !backoff.isTroubled());
    }

    private void followOtherProcesses() throws IOException {
        long version = store.foreignVersion();
        if (version != foreignVersion) {
            List<EventStore.Backlog> backlogs = store.backlogs();
            for (ReceiverBackoff backoff : backoffs.values()) {
                backoff.pending = 0;
                backoff.parked = 0;
                backoff.idleUntil = Instant.MIN;
            }
            for (EventStore.Backlog backlog : backlogs) {
                backoff(backlog.receiver()).pending = backlog.pending();
                backoff(backlog.receiver()).parked = backlog.parked();
            }
            foreignVersion = version;
        }
    }

    /** The last eighth of the store is kept for receivers that work, so that a dead one cannot shut them out. */
    private List<Event> admit(List<Event> events) throws IOException {
        long used = store.bytesInUse();
        counts.storeBytes(used);
        List<Event> admitted = new ArrayList<>();
        for (Event event : events) {
            long size = ROW_OVERHEAD + RequestJson.write(event.request()).getBytes(UTF_8).length;
            if (used + size <= (backoff(event.receiver()).isTroubled() ? maxBytes - maxBytes / 8 : maxBytes)) {
                used += size;
                admitted.add(event);
            }
        }
        return admitted;
    }

    private void store(Attempt attempt, Instant now) throws IOException {
        EventStore.Stored stored = attempt.stored();
        if (attempt.delivered()) {
            store.remove(stored.id());
        } else {
            store.failed(
                    stored.id(),
                    attempt.outcome().toString(),
                    attempt.worthRetrying() ? now.plus(ReceiverBackoff.backoff(stored.attempts())) : null);
        }
    }

    private void ended(Attempt attempt, Instant now) {
        String receiver = attempt.stored().event().receiver();
        ReceiverBackoff backoff = backoff(receiver);
        if (attempt.delivered()) {
            counts.deliveredOne();
        } else if (backoff.warns(now)) {
            LOG.warn(
                    "audit webhook {} failed ({}); {}",
                    Text.printable(receiver),
                    Text.printable(attempt.outcome().toString()),
                    attempt.worthRetrying() ? "retrying" : "parked, see toolgate audit");
        }
        backoff.ended(attempt, now);
    }

    private ReceiverBackoff backoff(String receiver) {
        return backoffs.computeIfAbsent(receiver, unused -> new ReceiverBackoff());
    }

    @Override
    public void close() throws IOException {
        store.close();
    }
}

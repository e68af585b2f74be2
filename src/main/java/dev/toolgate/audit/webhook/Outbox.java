package dev.toolgate.audit.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.toolgate.net.Text;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the store and each receiver's pace in step. For one thread. */
final class Outbox {
    private static final Logger LOG = LoggerFactory.getLogger(Outbox.class);
    private static final long ROW_OVERHEAD = 512;

    /** Left free on the volume while there is a backlog, as delivering that takes room too. */
    static final long VOLUME_RESERVE = 1 << 20;

    private static final int SCAN_PAGE = 64;
    private static final Duration BETWEEN_SCANS = Duration.ofSeconds(1);

    private final UnsavedAttempts unsaved = new UnsavedAttempts();
    private final EventStore store;
    private final long maxBytes;
    private final AuditCounts counts;
    private final Map<String, ReceiverBackoff> backoffs = new HashMap<>();
    private long foreignVersion = -1;
    private boolean grown;

    Outbox(EventStore store, long maxBytes, AuditCounts counts) {
        this.store = store;
        this.maxBytes = maxBytes;
        this.counts = counts;
    }

    /** Takes note of an attempt's end, in memory. */
    void ended(Attempt attempt, Instant now) {
        unsaved.add(attempt, now);
        pace(attempt, now);
    }

    /** Keeps every write within the volume, as {@link #addWhatFits} can only estimate. */
    void limitGrowth(long freeOnVolume) throws IOException {
        store.limitGrowth(Math.max(0, freeOnVolume - VOLUME_RESERVE / 4) / 2);
    }

    /** Writes the ends of attempts to the store. */
    void saveAttempts() throws IOException {
        unsaved.saveTo(store);
    }

    /** Stores as many of these events, from the first, as the volume has room for, and returns how many. */
    int addWhatFits(List<Event> events, long freeOnVolume, Instant now) throws IOException {
        return store.writeSome(fitting(events, freeOnVolume), count -> add(events.subList(0, count), now));
    }

    private int fitting(List<Event> events, long freeOnVolume) throws IOException {
        // A new page is written twice, to the write-ahead log and to the file.
        long room = store.bytesFree() + Math.max(0, freeOnVolume - VOLUME_RESERVE) / 2;
        int count = 0;
        for (Event event : events) {
            room -= size(event);
            if (room < 0) {
                break;
            }
            count++;
        }
        return counts.pending() == 0 ? Math.max(count, Math.min(1, events.size())) : count;
    }

    /** Stores new events. If it throws, nothing has changed, and it can be called again. */
    void add(List<Event> events, Instant now) throws IOException {
        List<Event> admitted = admit(events);
        if (!admitted.isEmpty()) {
            long pages = store.pages();
            store.atomically(() -> {
                for (Event event : admitted) {
                    store.add(event, now);
                }
            });
            grown = store.pages() > pages;
        }
        for (Event event : admitted) {
            ReceiverBackoff backoff = backoff(event.receiver());
            backoff.pending++;
            backoff.idleUntil = Instant.MIN;
        }
        counts.lose(
                AuditCounts.Loss.STORE_FULL,
                events.size() - admitted.size(),
                "the audit store is full (--audit-store-size)");
    }

    /** Gives new pages their place in the file at once. Later the volume may be full, and no deletion could be written. */
    void claimSpace() throws IOException {
        if (grown) {
            store.checkpoint();
            grown = false;
        }
    }

    /** Brings the counts up to date, with what other processes have done. */
    void count() throws IOException {
        if (unsaved.isEmpty()) {
            followOtherProcesses();
        }
        counts.storeBytes(store.bytesInUse());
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
            if (room <= 0 || unsaved.isFull()) {
                continue;
            }
            if (!unsaved.isEmpty()) {
                scan(entry.getKey(), backoff, now, send);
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

    /** The store's order is out of date while attempts are unsaved, so this goes round all of the receiver's events. */
    private void scan(String receiver, ReceiverBackoff backoff, Instant now, Consumer<EventStore.Stored> send)
            throws IOException {
        List<EventStore.Stored> page;
        do {
            page = store.pendingAfter(backoff.scannedTo, receiver, SCAN_PAGE);
            for (EventStore.Stored stored : page) {
                if (backoff.room(now) <= 0) {
                    return;
                }
                backoff.scannedTo = stored.id();
                if (unsaved.isDue(stored, now) && backoff.underWay.add(stored.id())) {
                    send.accept(stored);
                }
            }
        } while (!page.isEmpty());
        backoff.scannedTo = 0;
        backoff.idleUntil = now.plus(BETWEEN_SCANS);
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

        List<Event> admitted = new ArrayList<>();
        for (Event event : events) {
            long size = size(event);
            if (used + size <= (backoff(event.receiver()).isTroubled() ? maxBytes - maxBytes / 8 : maxBytes)) {
                used += size;
                admitted.add(event);
            }
        }
        return admitted;
    }

    private static long size(Event event) {
        return ROW_OVERHEAD + RequestJson.write(event.request()).getBytes(UTF_8).length;
    }

    private void pace(Attempt attempt, Instant now) {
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
}

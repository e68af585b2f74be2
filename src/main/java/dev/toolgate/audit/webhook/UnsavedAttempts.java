package dev.toolgate.audit.webhook;

import static java.util.Objects.requireNonNull;

import dev.toolgate.sqlite.DamagedException;
import java.io.IOException;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The ends of attempts that the store does not have yet. A full volume keeps them here, and delivery goes on. */
final class UnsavedAttempts {
    private static final int MAX_SIZE = 200_000;
    private static final int MAX_BATCH = 512;

    /** Delivered if it has no error; otherwise parked if it has no {@code due}. */
    private record End(@Nullable String error, @Nullable Instant due) {}

    private final Map<Long, End> ends = new LinkedHashMap<>();

    void add(Attempt attempt, Instant now) {
        EventStore.Stored stored = attempt.stored();
        ends.put(
                stored.id(),
                attempt.delivered()
                        ? new End(null, null)
                        : new End(
                                attempt.outcome().toString(),
                                attempt.worthRetrying() ? now.plus(ReceiverBackoff.backoff(stored.attempts())) : null));
    }

    boolean isEmpty() {
        return ends.isEmpty();
    }

    boolean isFull() {
        return ends.size() >= MAX_SIZE;
    }

    /** Whether an event is to be sent now, by its latest attempt. */
    boolean isDue(EventStore.Stored stored, Instant now) {
        End end = ends.get(stored.id());
        Instant due = end == null ? stored.due() : end.due();
        return due != null && !due.isAfter(now);
    }

    /** Even a deletion needs room in the write-ahead log, so after a failure it empties that and tries fewer at once. */
    void saveTo(EventStore store) throws IOException {
        int size = MAX_BATCH;
        boolean emptied = false;
        while (!ends.isEmpty()) {
            List<Long> ids = ends.keySet().stream().limit(size).toList();
            try {
                store.atomically(() -> {
                    for (long id : ids) {
                        End end = requireNonNull(ends.get(id));
                        if (end.error() == null) {
                            store.remove(id);
                        } else {
                            store.failed(id, end.error(), end.due());
                        }
                    }
                });
                ids.forEach(ends::remove);
                emptied = false;
            } catch (IOException e) {
                if (e instanceof DamagedException || (emptied && ids.size() == 1)) {
                    throw e;
                }
                size = emptied ? Math.max(1, ids.size() / 8) : size;
                store.checkpoint();
                emptied = true;
            }
        }
    }
}

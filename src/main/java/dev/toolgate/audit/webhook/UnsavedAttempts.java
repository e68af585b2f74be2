package dev.toolgate.audit.webhook;

import static java.util.Objects.requireNonNull;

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

    void saveTo(EventStore store) throws IOException {
        while (!ends.isEmpty()) {
            List<Long> ids = ends.keySet().stream().limit(MAX_BATCH).toList();
            int saved = store.writeSome(
                    ids.size(),
                    count -> store.atomically(() -> {
                        for (long id : ids.subList(0, count)) {
                            End end = requireNonNull(ends.get(id));
                            if (end.error() == null) {
                                store.remove(id);
                            } else {
                                store.failed(id, end.error(), end.due());
                            }
                        }
                    }));
            ids.subList(0, saved).forEach(ends::remove);
        }
    }
}

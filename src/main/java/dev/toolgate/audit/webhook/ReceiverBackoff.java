package dev.toolgate.audit.webhook;

import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/** The pace of delivery to one receiver. One that fails is probed with a single event, after ever longer waits. */
final class ReceiverBackoff {
    private static final int WIDTH = 16;
    private static final Duration FIRST_WAIT = Duration.ofMillis(250);
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(30);
    private static final Duration BETWEEN_WARNINGS = Duration.ofSeconds(10);

    final Set<Long> underWay = new HashSet<>();
    long pending;
    long parked;

    /** While the store cannot be written: the id up to which its events have been looked at. */
    long scannedTo;

    /** Until then none of its events is due. */
    Instant idleUntil = Instant.MIN;

    private int failures;
    private Instant restUntil = Instant.MIN;
    private boolean troubled;
    private Instant quietUntil = Instant.MIN;

    /** Jittered, so that replicas do not return in step. */
    static Duration backoff(int failures) {
        long ceiling = Math.min(FIRST_WAIT.toMillis() << Math.min(failures, 10), LONGEST_WAIT.toMillis());
        return Duration.ofMillis(ThreadLocalRandom.current().nextLong(ceiling / 2, ceiling + 1));
    }

    /** How many more events may be sent now. */
    int room(Instant now) {
        boolean waiting = pending <= underWay.size() || now.isBefore(restUntil) || now.isBefore(idleUntil);
        return waiting ? 0 : (failures == 0 ? WIDTH : 1) - underWay.size();
    }

    /** Whether the last attempt did not deliver. */
    boolean isTroubled() {
        return troubled;
    }

    /** Whether to log a failure: the first of a run, and not often, as a sandbox may choose which events fail. */
    boolean warns(Instant now) {
        boolean warns = !troubled && now.isAfter(quietUntil);
        quietUntil = warns ? now.plus(BETWEEN_WARNINGS) : quietUntil;
        return warns;
    }

    void ended(Attempt attempt, Instant now) {
        underWay.remove(attempt.stored().id());
        idleUntil = Instant.MIN;
        troubled = !attempt.delivered();
        if (attempt.mayBeTheEventsFault()) {
            // The event backs off by itself. If the lane did too, a few such events would hold up all the others.
            failures = 0;
            restUntil = now.plus(backoff(0));
            return;
        }
        if (attempt.worthRetrying()) {
            // Attempts that were under way together are one failure.
            restUntil = now.isBefore(restUntil) ? restUntil : now.plus(backoff(failures++));
            return;
        }
        failures = 0;
        restUntil = Instant.MIN;
        pending--;
        parked += attempt.delivered() ? 0 : 1;
    }
}

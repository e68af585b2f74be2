package dev.toolgate.policy;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Ticker;
import com.google.common.math.LongMath;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.net.Text;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What guards remember between requests: recent calls, and pinned tools seen changed. Safe to share between threads. */
public final class Ledger {
    private static final int MAX_CHANGES = 100_000;
    private static final int MAX_ALLOWANCES_PER_CALLER = 10_000;
    private static final int MAX_NAME = 256;
    private static final Duration LONGEST_WINDOW = Duration.ofHours(24);

    /** One guard's limit on one tool. */
    record Allowance(ObjectId guard, ToolGuard.RateLimit limit, String tool) {
        Allowance {
            tool = Text.cut(tool, MAX_NAME);
        }
    }

    record Wait(Allowance allowance, long seconds) {}

    /** With no {@code caller}, it is about the last listing that anyone got. */
    private record Change(@Nullable ObjectId caller, ObjectId guard, String pin) {}

    private final Ticker ticker;
    private final Cache<Change, Boolean> changes =
            Caffeine.newBuilder().maximumSize(MAX_CHANGES).build();
    /** For each caller, the times of its calls that are still within their window. */
    private final Cache<ObjectId, Map<Allowance, Deque<Long>>> calls;

    public Ledger(Ticker ticker) {
        this.ticker = ticker;
        this.calls = Caffeine.newBuilder()
                .ticker(ticker)
                .expireAfterAccess(LONGEST_WINDOW)
                .build();
    }

    boolean hasChanged(Pod caller, CompiledToolGuard guard, String pin) {
        return changes(caller, guard, pin).stream().anyMatch(changes.asMap()::containsKey);
    }

    /** Notes what a listing showed. Says whether that is news of a change. */
    boolean listed(Pod caller, CompiledToolGuard guard, String pin, boolean matches) {
        boolean news = false;
        for (Change change : changes(caller, guard, pin)) {
            if (matches) {
                changes.invalidate(change);
            } else {
                news |= changes.asMap().put(change, true) == null;
            }
        }
        return news;
    }

    /** Counts a call against all the allowances, or against none if it must wait. */
    @Nullable
    Wait count(Pod caller, Set<Allowance> allowances) {
        Map<Allowance, Deque<Long>> windows = calls.get(caller.id(), id -> new LinkedHashMap<>(16, 0.75f, true));
        synchronized (windows) {
            long now = ticker.read();
            Wait longest = null;
            for (Allowance allowance : allowances) {
                long seconds = secondsToWait(windows, allowance, now);
                longest = seconds > (longest == null ? 0 : longest.seconds()) ? new Wait(allowance, seconds) : longest;
            }
            if (longest == null) {
                allowances.forEach(allowance -> windows.computeIfAbsent(allowance, unused -> new ArrayDeque<>(2))
                        .add(now));
            }
            return longest;
        }
    }

    private static long secondsToWait(Map<Allowance, Deque<Long>> windows, Allowance allowance, long now) {
        Deque<Long> times = windows.get(allowance);
        if (times != null) {
            long span = allowance.limit().per().toNanos();
            while (!times.isEmpty() && now - times.getFirst() >= span) {
                times.removeFirst();
            }
            return times.size() < allowance.limit().calls() ? 0 : seconds(times.getFirst() + span - now);
        }
        if (windows.size() < MAX_ALLOWANCES_PER_CALLER) {
            return 0;
        }
        // A caller chooses tool names, so it must not be able to push a live count out with made-up ones.
        Map.Entry<Allowance, Deque<Long>> eldest = windows.entrySet().iterator().next();
        long left = eldest.getValue().isEmpty()
                ? 0
                : eldest.getValue().getLast() + eldest.getKey().limit().per().toNanos() - now;
        if (left <= 0) {
            windows.remove(eldest.getKey());
        }
        return seconds(Math.max(0, left));
    }

    private static long seconds(long nanos) {
        return LongMath.divide(nanos, TimeUnit.SECONDS.toNanos(1), RoundingMode.CEILING);
    }

    private static List<Change> changes(Pod caller, CompiledToolGuard guard, String pin) {
        ObjectId id = guard.manifest().id();
        return List.of(new Change(caller.id(), id, pin), new Change(null, id, pin));
    }
}

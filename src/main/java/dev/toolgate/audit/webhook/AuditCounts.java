package dev.toolgate.audit.webhook;

import com.google.common.util.concurrent.AtomicLongMap;
import dev.toolgate.net.Text;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What has become of audit events. Safe to share between threads. */
public final class AuditCounts {
    private static final Logger LOG = LoggerFactory.getLogger(AuditCounts.class);
    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** The names are public, in lower case. */
    public enum Loss {
        /** Its {@code when} or a template failed. */
        EXPRESSION,
        STORE_FULL,
        /** The disk failed, or could not keep up, for longer than memory could hold the events. */
        NOT_WRITTEN,
        /** They were in a store that has been set aside. */
        STORE_DAMAGED
    }

    private final AtomicLongMap<Loss> lost = AtomicLongMap.create();
    private final Map<Loss, Long> lastLogged = new ConcurrentHashMap<>();
    private final LongAdder delivered = new LongAdder();
    private volatile long pending;
    private volatile long parked;
    private volatile long storeBytes;

    public long lost(Loss loss) {
        return lost.get(loss);
    }

    public long delivered() {
        return delivered.sum();
    }

    public long pending() {
        return pending;
    }

    public long parked() {
        return parked;
    }

    public long storeBytes() {
        return storeBytes;
    }

    void storeBytes(long bytes) {
        storeBytes = bytes;
    }

    /** A sandbox sets the rate of losses, so each kind is logged at most every ten seconds. */
    void lose(Loss loss, int events, String why) {
        if (events == 0) {
            return;
        }
        long total = lost.addAndGet(loss, events);
        long now = System.nanoTime();
        Long last = lastLogged.get(loss);
        if (last == null || now - last > QUIET_NANOS) {
            lastLogged.put(loss, now);
            LOG.error("audit events lost, {} so far: {}", total, Text.printable(why));
        }
    }

    void deliveredOne() {
        delivered.increment();
    }

    void holding(long pendingNow, long parkedNow) {
        pending = pendingNow;
        parked = parkedNow;
    }
}

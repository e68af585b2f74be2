package dev.toolgate.admin;

import com.google.common.collect.Maps;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The threads that the gateway cannot do without, and that nothing starts again. */
public final class Workers {
    private static final Logger LOG = LoggerFactory.getLogger(Workers.class);
    private static final AtomicLong UNCAUGHT = new AtomicLong();

    private final Map<String, BooleanSupplier> alive = new ConcurrentSkipListMap<>();

    /** Logs and counts each error that ends any thread of the process, such as one that its pool then replaces. */
    public static void countUncaughtErrors() {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            UNCAUGHT.incrementAndGet();
            LOG.error("the thread {} died", thread.getName(), error);
        });
    }

    static long uncaughtErrors() {
        return UNCAUGHT.get();
    }

    public void watch(String name, BooleanSupplier isAlive) {
        alive.put(name, isAlive);
    }

    Map<String, Boolean> states() {
        return Maps.transformValues(alive, BooleanSupplier::getAsBoolean);
    }

    Set<String> dead() {
        return Maps.filterValues(states(), up -> !up).keySet();
    }
}

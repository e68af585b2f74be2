package dev.toolgate.cli;

import com.google.common.util.concurrent.Uninterruptibles;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.time.Duration;
import java.util.Set;

/**
 * Keeps the heap in proportion to what is alive. In JDK 25, the serial and parallel collectors grow the old generation
 * to its limit, by default a quarter of the machine's memory, before they first collect it.
 */
final class HeapSweeper {
    private static final Set<String> THEIR_OLD_GENERATIONS = Set.of("Tenured Gen", "PS Old Gen");
    private static final Duration INTERVAL = Duration.ofSeconds(1);
    private static final long LEAST_GARBAGE = 16 << 20;

    private HeapSweeper() {}

    static void start() {
        Thread sweeper = new Thread(HeapSweeper::run, "toolgate-heap");
        sweeper.setDaemon(true);
        sweeper.start();
    }

    private static void run() {
        Uninterruptibles.sleepUninterruptibly(INTERVAL); // the management classes need not delay the start
        ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> THEIR_OLD_GENERATIONS.contains(pool.getName()))
                .findAny()
                .ifPresent(HeapSweeper::watch);
    }

    private static void watch(MemoryPoolMXBean old) {
        while (true) {
            if (isDue(old.getUsage().getUsed(), old.getCollectionUsage().getUsed())) {
                System.gc();
            }
            Uninterruptibles.sleepUninterruptibly(INTERVAL);
        }
    }

    /** A collection takes time in proportion to what is alive, so it waits until it could free as much. */
    static boolean isDue(long used, long aliveLastTime) {
        return used - aliveLastTime > Math.max(aliveLastTime, LEAST_GARBAGE);
    }
}

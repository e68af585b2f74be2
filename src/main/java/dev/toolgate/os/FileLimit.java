package dev.toolgate.os;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;

/** How many connections the limit on open files has room for, once the log, the stores and the policy have theirs. */
public record FileLimit(long files, int eventLoops) {
    private static final int RESERVE = 96;
    private static final int PER_EVENT_LOOP = 4;
    private static final int LEAST_CONNECTIONS = 8;

    /** The JVM has already raised the soft limit to the hard one. */
    public static FileLimit ofThisProcess() {
        long files = ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
                ? unix.getMaxFileDescriptorCount()
                : -1;
        return new FileLimit(
                files > 0 ? files : Integer.MAX_VALUE, Runtime.getRuntime().availableProcessors());
    }

    /** From all callers together. Each connection may need a second descriptor, for its origin. */
    public int connections() {
        long usable = Math.min(files, Integer.MAX_VALUE) - RESERVE - (long) PER_EVENT_LOOP * eventLoops;
        return (int) Math.max(LEAST_CONNECTIONS, usable / 2);
    }

    /** What a caller with many connections may fill. The rest is kept for those with few. */
    public int connectionsOfBusyCallers() {
        return connections() - connections() / 16;
    }

    public int connectionsOfOneCaller() {
        return connections() - connections() / 6;
    }
}

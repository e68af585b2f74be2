package dev.toolgate.enforce;

import dev.toolgate.net.Host;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.input.Resolution;
import java.net.InetAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;

/** One connection from a sandbox, or whatever else a front takes messages from. */
public interface Caller {
    InetAddress address();

    /** Who this is and what applies to it, as of now. Any thread may ask. */
    CallerPolicy policy();

    /** The one thread that calls the enforcer for this caller, and that the enforcer calls back on. */
    ScheduledExecutorService executor();

    /** For short work that would hold that thread up. Callers take turns, with one task at a time for each address. */
    Executor worker();

    /** As {@link #worker}, for reading a body of up to that size. Large ones queue apart from short work. */
    default Executor workerFor(long bytes) {
        return worker();
    }

    LastRoute lastRoute();

    /** Runs the check now and after each change of policy, if this caller's front hears of those. */
    default void watch(Runnable check) {}

    default void unwatch(Runnable check) {}

    /** The addresses to judge for a host. A caller that has already chosen one narrows them to it. */
    default CompletableFuture<Resolution> resolve(Host host, NameResolver names) {
        return names.resolve(host, policy());
    }

    /** Whether the gateway is closing it because a drain has run out of time. */
    default boolean isCut() {
        return false;
    }
}

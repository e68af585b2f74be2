package dev.toolgate.enforce;

import dev.toolgate.policy.CallerPolicy;
import java.net.InetAddress;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;

/** One connection from a sandbox, or whatever else a front takes messages from. */
public interface Caller {
    InetAddress address();

    /** Who this is and what applies to it, as of now. Any thread may ask. */
    CallerPolicy policy();

    /** The one thread that calls the enforcer for this caller, and that the enforcer calls back on. */
    ScheduledExecutorService executor();

    /** For work that would hold that thread up. It runs one task at a time for each address. */
    Executor worker();

    LastRoute lastRoute();
}

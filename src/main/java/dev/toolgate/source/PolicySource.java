package dev.toolgate.source;

import dev.toolgate.policy.Snapshot;
import java.io.Closeable;
import java.time.Duration;

/** Where a gateway's policy comes from. */
public interface PolicySource extends Closeable {
    /** What is in force now. */
    Snapshot snapshot();

    /** Whether the policy has been loaded. Until it has, the snapshot refuses everyone. */
    boolean isReady();

    PolicyHealth health();

    Faults faults();

    /** How long ago the snapshot was last known to be up to date; zero while it is. */
    default Duration age() {
        return Duration.ZERO;
    }

    /** Starts to follow changes. {@code onChange} runs on the source's thread after one or more new snapshots. */
    void watch(Runnable onChange);

    @Override
    void close();
}

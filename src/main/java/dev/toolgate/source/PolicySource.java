package dev.toolgate.source;

import dev.toolgate.policy.PolicyHealth;
import dev.toolgate.policy.Snapshot;
import java.io.Closeable;

/** Where a gateway's policy comes from. */
public interface PolicySource extends Closeable {
    /** What is in force now. */
    Snapshot snapshot();

    /** Whether the policy has been loaded. Until it has, the snapshot refuses everyone. */
    boolean isReady();

    PolicyHealth health();

    /** Starts to follow changes. {@code onChange} runs on the source's thread after one or more new snapshots. */
    void watch(Runnable onChange);

    @Override
    void close();
}

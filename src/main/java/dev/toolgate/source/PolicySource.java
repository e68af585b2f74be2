package dev.toolgate.source;

import dev.toolgate.policy.Snapshot;
import java.io.Closeable;
import java.time.Duration;
import java.util.Optional;

/** Where a gateway's policy comes from. */
public interface PolicySource extends Closeable {
    /** What is in force now. */
    Snapshot snapshot();

    /**
     * Why the snapshot cannot be relied on, in one line: it has not been loaded, so it refuses everyone, or changes no
     * longer reach it. Never blocks.
     */
    Optional<String> whyNotReady();

    default boolean isReady() {
        return whyNotReady().isEmpty();
    }

    PolicyHealth health();

    Faults faults();

    /** How long ago the snapshot was last known to be up to date; zero while it is. */
    default Duration age() {
        return Duration.ZERO;
    }

    /** Starts to follow changes. {@code onChange} runs on the source's thread after one or more new snapshots. */
    void watch(Runnable onChange);

    /** Reads everything again, whether or not it seems to have changed. Returns at once, from any thread. */
    void reload();

    @Override
    void close();
}

package dev.toolgate.source;

import dev.toolgate.policy.Snapshot;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/** A source whose snapshots have the Pods' marks. */
public record MarkedSource(PolicySource plain, Supplier<Snapshot> marked) implements PolicySource {
    @Override
    public Snapshot snapshot() {
        return marked.get();
    }

    @Override
    public Optional<String> whyNotReady() {
        return plain.whyNotReady();
    }

    @Override
    public PolicyHealth health() {
        return plain.health();
    }

    @Override
    public Faults faults() {
        return plain.faults();
    }

    @Override
    public Duration age() {
        return plain.age();
    }

    @Override
    public void watch(Runnable onChange) {
        plain.watch(onChange);
    }

    @Override
    public void reload() {
        plain.reload();
    }

    @Override
    public void close() {
        plain.close();
    }
}

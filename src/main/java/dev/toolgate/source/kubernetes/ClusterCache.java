package dev.toolgate.source.kubernetes;

import com.google.common.hash.HashCode;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.source.ObjectStore;
import dev.toolgate.source.Worker;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The gateway's copy of the cluster: applies watch events to the {@link ObjectStore}. Use it on the worker's thread
 * only.
 */
final class ClusterCache implements ResourceWatch.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterCache.class);

    /** How long a new version waits for its Secrets and ConfigMaps before it is enforced without them. */
    private static final Duration REFERENCE_WAIT = Duration.ofSeconds(1);

    private record Seen(String uid, @Nullable HashCode fingerprint) {}

    /** @param replaces whether the object of that name was deleted and recreated, and the watch missed the deletion */
    private record Version(Revision revision, Manifest object, boolean replaces) {}

    private final EngineOptions options;
    private final ObjectStore store;
    private final Worker worker;
    private final ResourceWatches watches;
    private final @Nullable Reporter reporter;
    private final Runnable onChange;
    private final Map<ObjectId, Seen> seen = new HashMap<>();
    private final Map<ObjectId, Version> waiting = new HashMap<>();
    private boolean synced;

    ClusterCache(
            ApiServer api,
            Worker worker,
            EngineOptions options,
            BlockedAddresses blockedAddresses,
            @Nullable Reporter reporter,
            Runnable onChange) {
        this.options = options;
        this.store = new ObjectStore(options, blockedAddresses);
        this.worker = worker;
        this.watches = new ResourceWatches(api, worker, this);
        this.reporter = reporter;
        this.onChange = onChange;
    }

    ResourceWatches watches() {
        return watches;
    }

    ObjectStore store() {
        return store;
    }

    /** Whether the first full sync has finished. Once true, it stays true. */
    boolean isSynced() {
        synced = synced || (waiting.isEmpty() && watches.haveListedEveryKind());
        return synced;
    }

    /** Lists and reads every object again. What is in force stays so until its replacement comes. */
    void reload() {
        seen.replaceAll((id, known) -> new Seen(known.uid(), null));
        watches.restart();
    }

    @Override
    public void changed(TrimmedObject trimmed) {
        Revision revision = trimmed.revision();
        ObjectId id = revision.id();
        if (reporter != null) {
            reporter.observed(revision);
        }
        Seen now = new Seen(revision.uid(), trimmed.fingerprint());
        Seen before = seen.put(id, now);
        if (now.equals(before)) {
            return;
        }
        Manifest object = trimmed.read();
        if (object == null) {
            deleted(id);
            return;
        }
        object.problems().forEach(problem -> LOG.error("{}", problem));
        Version superseded = waiting.remove(id);
        if (superseded != null) {
            // Apply the waiting version first: if the new one is invalid, this is the last good one.
            enforce(superseded);
        }
        Version version =
                new Version(revision, object, before != null && !before.uid().equals(now.uid()));
        use(id, object);
        if (watches.haveSettledFor(id)) {
            enforce(version);
        } else {
            waiting.put(id, version);
            worker.after(REFERENCE_WAIT, () -> {
                if (synced && waiting.remove(id, version)) {
                    enforce(version);
                }
            });
        }
    }

    @Override
    public void deleted(ObjectId id) {
        seen.remove(id);
        waiting.remove(id);
        if (synced && id.kind().isPolicy()) {
            // One of them may be this policy under a new name, and must not leave a gap.
            List<Version> earlier = List.copyOf(waiting.values());
            waiting.clear();
            earlier.forEach(this::enforce);
        }
        Manifest before = inForce(id);
        store.remove(id);
        if (reporter != null) {
            reporter.forget(id);
        }
        replaced(id, before);
    }

    @Override
    public void settled(ResourceWatch watch) {
        for (ObjectId policy : watches.usersOf(watch.query())) {
            Version version = watches.haveSettledFor(policy) ? waiting.remove(policy) : null;
            if (version != null) {
                enforce(version);
            } else if (reporter != null) {
                reporter.review(policy);
            }
        }
        onChange.run();
    }

    private void enforce(Version version) {
        ObjectId id = version.object().id();
        Manifest before = inForce(id);
        if (version.replaces()) {
            store.remove(id);
        }
        store.put(version.object());
        if (reporter != null) {
            reporter.loaded(version.revision(), version.object().problems());
        }
        replaced(id, before);
    }

    private void replaced(ObjectId id, @Nullable Manifest before) {
        use(id, null);
        if (reporter != null) {
            reporter.podChanged(before, inForce(id), store.snapshot());
            Query.finding(id).forEach(query -> watches.usersOf(query).forEach(reporter::review));
        }
        onChange.run();
    }

    /**
     * Watches the Secrets and ConfigMaps of both the version in force and {@code next}, which is waiting to replace it.
     */
    private void use(ObjectId id, @Nullable Manifest next) {
        watches.use(
                id,
                Stream.concat(Query.usedBy(inForce(id), options), Query.usedBy(next, options))
                        .collect(Collectors.toSet()));
    }

    private @Nullable Manifest inForce(ObjectId id) {
        return store.snapshot().inventory().get(id);
    }
}

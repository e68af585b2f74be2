package dev.toolgate.source.kubernetes;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.Streams;
import com.google.common.hash.HashCode;
import dev.toolgate.manifest.InvalidObject;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Policy;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.source.ObjectStore;
import dev.toolgate.source.Worker;
import java.time.Duration;
import java.util.EnumMap;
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
    private record Version(TrimmedObject source, Manifest object, boolean replaces) {
        Revision revision() {
            return source.revision();
        }
    }

    private final EngineOptions options;
    private final ObjectStore store;
    private final Worker worker;
    private final ResourceWatches watches;
    private final @Nullable Reporter reporter;
    private final Runnable onChange;
    private final Map<ObjectId, Seen> seen = new HashMap<>();
    private final Map<ObjectId, Version> waiting = new HashMap<>();
    private final Fallbacks fallbacks;
    private final Map<Kind, Long> positions = new EnumMap<>(Kind.class);

    /** The policies whose newest version is invalid. */
    private final Map<ObjectId, Version> rejected = new HashMap<>();

    private boolean synced;

    ClusterCache(
            ApiServer api,
            Worker worker,
            EngineOptions options,
            BlockedAddresses blockedAddresses,
            @Nullable Reporter reporter,
            Fallbacks fallbacks,
            Runnable onChange) {
        this.fallbacks = fallbacks;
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

    /** How far the store has followed the policies. */
    Progress progress() {
        Map<String, Long> behind = new HashMap<>();
        for (Version version : Iterables.concat(rejected.values(), waiting.values())) {
            if (version.object().id().kind().isPolicy()) {
                behind.put(version.revision().uid(), fallbacks.generationInForce(version.revision()));
            }
        }
        return new Progress(Map.copyOf(positions), Map.copyOf(behind));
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
        if (id.kind().isPolicy()) {
            positions.merge(id.kind(), revision.position(), Math::max);
            onChange.run();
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
                new Version(trimmed, object, before != null && !before.uid().equals(now.uid()));
        if (object instanceof InvalidObject && id.kind().isPolicy()) {
            rejected.put(id, version);
        } else {
            rejected.remove(id);
        }
        enforceOnceSettled(version);
    }

    private void enforceOnceSettled(Version version) {
        ObjectId id = version.object().id();
        use(id, version.object());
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
        rejected.remove(id);
        fallbacks.forget(id);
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
            Version next = waiting.get(policy);
            if (next != null) {
                // Its last good version may have come, and may name Secrets of its own.
                use(policy, next.object());
            }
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
        if (version.replaces() && fallbacks.generationInForce(version.revision()) == 0) {
            store.remove(id);
            fallbacks.forget(id);
        }
        LastGood.Restored restored = restorable(id);
        if (restored != null) {
            LOG.info("restored generation {} of {}", restored.version().generation(), id);
            store.put(restored.policy());
            fallbacks.enforced(restored.version());
        } else if (id.kind().isPolicy() && version.object() instanceof Policy) {
            fallbacks.enforced(version.source().asLastGood());
        }
        store.put(version.object());
        if (reporter != null) {
            reporter.loaded(version.revision(), version.object().problems(), fallbacks.inForce(id));
        }
        replaced(id, before);
    }

    private void replaced(ObjectId id, @Nullable Manifest before) {
        use(id, null);
        if (reporter != null) {
            reporter.podChanged(before, inForce(id), store.snapshot());
            Query.finding(id).forEach(query -> watches.usersOf(query).forEach(reporter::review));
        }
        if (id.kind() == Kind.CONFIG_MAP) {
            watches.usersOf(new Query(id.kind(), id.namespace(), id.name())).forEach(this::reconsider);
        }
        onChange.run();
    }

    /** A last good version can arrive after the rejection has taken effect. */
    private void reconsider(ObjectId policy) {
        if (!waiting.containsKey(policy) && restorable(policy) != null) {
            enforceOnceSettled(requireNonNull(rejected.get(policy)));
        }
    }

    private LastGood.@Nullable Restored restorable(ObjectId id) {
        Version invalid = rejected.get(id);
        return invalid == null
                ? null
                : fallbacks.newerThanInForce(
                        invalid.revision(), store.snapshot().inventory());
    }

    /**
     * Watches the Secrets and ConfigMaps of both the version in force and {@code next}, which is waiting to replace it.
     * For a rejected policy, it also watches the last good version and what that names.
     */
    private void use(ObjectId id, @Nullable Manifest next) {
        Version invalid = rejected.get(id);
        LastGood.Restored restored = restorable(id);
        watches.use(
                id,
                Streams.concat(
                                Query.usedBy(inForce(id), options),
                                Query.usedBy(next, options),
                                Query.usedBy(restored == null ? null : restored.policy(), options),
                                invalid == null ? Stream.<Query>empty() : fallbacks.query(invalid.revision()).stream())
                        .collect(Collectors.toSet()));
    }

    private @Nullable Manifest inForce(ObjectId id) {
        return store.snapshot().inventory().get(id);
    }
}

package dev.toolgate.source.kubernetes;

import static java.net.HttpURLConnection.HTTP_ENTITY_TOO_LARGE;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The leader's upkeep of the {@link LastGood} ConfigMaps. Use it on the status writer's thread only. */
final class LastGoodWriter {
    private static final Logger LOG = LoggerFactory.getLogger(LastGoodWriter.class);
    private static final Duration RETRY = Duration.ofSeconds(5);
    private static final int HTTP_UNPROCESSABLE = 422;

    private record Stored(long generation, HashCode digest) {
        static Stored of(Map<?, ?> data) {
            return new Stored(
                    LastGood.generationIn(data), Hashing.sha256().hashUnencodedChars(new TreeMap<>(data).toString()));
        }
    }

    private final ApiServer api;
    private final String namespace;

    /** By place, each policy that exists. One with no version in force is empty, and its ConfigMap is left alone. */
    private final Map<ObjectId, Optional<LastGood>> wanted = new HashMap<>();

    private final Map<ObjectId, Stored> stored = new HashMap<>();
    private final Set<ObjectId> changed = new LinkedHashSet<>();
    private final Set<ObjectId> failed = new LinkedHashSet<>();
    private boolean listed;
    private boolean failing;
    private long retryAt = System.nanoTime();

    LastGoodWriter(ApiServer api, String namespace) {
        this.api = api;
        this.namespace = namespace;
    }

    void keep(String uid, @Nullable LastGood version) {
        wanted.put(LastGood.place(namespace, uid), Optional.ofNullable(version));
        touch(uid);
    }

    void drop(String uid) {
        wanted.remove(LastGood.place(namespace, uid));
        touch(uid);
    }

    /** Another leader may write from now on, so the next {@link #flush} starts from a list. */
    void resign() {
        listed = false;
        stored.clear();
        changed.clear();
        failed.clear();
    }

    /** Tries each change once. What failed is retried in turn, and a round of retries ends at its first failure. */
    void flush(BooleanSupplier leads) {
        boolean retrying = System.nanoTime() - retryAt >= 0;
        if (!listed && !(retrying && list())) {
            return;
        }
        while (!changed.isEmpty() && leads.getAsBoolean()) {
            writeFirstOf(changed);
        }
        while (retrying && !failed.isEmpty() && leads.getAsBoolean()) {
            retrying = writeFirstOf(failed);
        }
        failing &= !failed.isEmpty();
    }

    private void touch(String uid) {
        if (listed) {
            changed.add(LastGood.place(namespace, uid));
        }
    }

    private boolean list() {
        try {
            api.list(
                    new Query(Kind.CONFIG_MAP, namespace, ""),
                    LastGood.LABEL,
                    found -> stored.put(
                            Revision.idOf(Kind.CONFIG_MAP, found),
                            Stored.of(
                                    found.getAdditionalProperties().get("data") instanceof Map<?, ?> data
                                            ? data
                                            : Map.of())));
        } catch (KubernetesClientException e) {
            stored.clear();
            return failure(e);
        }
        changed.addAll(stored.keySet());
        changed.addAll(wanted.keySet());
        listed = true;
        return true;
    }

    private boolean writeFirstOf(Set<ObjectId> queue) {
        ObjectId place = queue.iterator().next();
        changed.remove(place);
        failed.remove(place);
        try {
            Optional<LastGood> version = wanted.get(place);
            if (version == null) {
                delete(place);
            } else {
                version.ifPresent(good -> save(place, good));
            }
            return true;
        } catch (KubernetesClientException e) {
            failed.add(place);
            return failure(e);
        }
    }

    private void save(ObjectId place, LastGood version) {
        Stored next = Stored.of(version.data());
        Stored now = stored.get(place);
        if (now != null && (now.equals(next) || now.generation() > next.generation())) {
            return;
        }
        try {
            api.applyConfigMap(place, LastGood.LABEL, version.data());
            stored.put(place, next);
        } catch (KubernetesClientException e) {
            if (e.getCode() != HTTP_UNPROCESSABLE && e.getCode() != HTTP_ENTITY_TOO_LARGE) {
                throw e;
            }
            // Too large, most likely. An older version must not pass for the last good one.
            LOG.warn("cannot keep the last good version of {}: {}", version.id(), ApiServer.why(e));
            delete(place);
        }
    }

    private void delete(ObjectId place) {
        api.delete(place);
        stored.remove(place);
    }

    private boolean failure(KubernetesClientException e) {
        if (!failing) {
            LOG.warn("cannot keep last good versions in {}, and will keep trying: {}", namespace, ApiServer.why(e));
        }
        failing = true;
        retryAt = System.nanoTime() + RETRY.toNanos();
        return false;
    }
}

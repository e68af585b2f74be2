package dev.toolgate.source.kubernetes;

import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.util.Objects.requireNonNullElse;

import dev.toolgate.manifest.ObjectId;
import dev.toolgate.source.Worker;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.ItemStore;
import java.io.Closeable;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Watches one query until it is closed, and starts a new informer whenever one fails. */
final class ResourceWatch implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(ResourceWatch.class);
    private static final long MIN_DELAY_MILLIS = 250;
    private static final long MAX_DELAY_MILLIS = 2000;

    /** Receives a watch's events on the worker's thread, in the API server's order. */
    interface Listener {
        void changed(TrimmedObject object);

        void deleted(ObjectId id);

        /** The watch has finished listing its objects, or has failed. */
        void settled(ResourceWatch watch);
    }

    private final Query query;
    private final ApiServer api;
    private final Worker worker;
    private final Listener listener;
    private final Set<ObjectId> ids = ConcurrentHashMap.newKeySet();

    private @Nullable SharedIndexInformer<GenericKubernetesResource> informer;
    private int attempts;
    private boolean closed;
    private boolean settled;
    private boolean listed;
    private @Nullable String failure;
    private long delayMillis = MIN_DELAY_MILLIS;
    private volatile @Nullable Instant behindSince = Instant.now();

    /** Use it on the worker's thread only, except for {@link #behindSince}. */
    ResourceWatch(Query query, ApiServer api, Worker worker, Listener listener) {
        this.query = query;
        this.api = api;
        this.worker = worker;
        this.listener = listener;
    }

    /** Lists the objects and watches them, in place of any earlier informer. */
    void start() {
        if (informer != null) {
            informer.stop();
        }
        int attempt = ++attempts;
        SharedIndexInformer<GenericKubernetesResource> next = api.informer(query)
                .removeNamespaceIndex()
                .itemStore(new NameStore())
                .exceptionHandler((started, cause) -> false);
        informer = next;
        // Asynchronous, because isAbsent makes a blocking request, which must not run on the client's threads.
        next.start()
                .thenRun(() -> worker.execute(during(attempt, () -> settle(null))))
                .thenCompose(started -> next.stopped())
                .whenCompleteAsync((stopped, cause) -> {
                    if (cause != null) {
                        next.stop();
                        boolean absent = isAbsent(cause);
                        worker.execute(during(attempt, () -> ended(cause, absent)));
                    }
                });
    }

    Query query() {
        return query;
    }

    Set<ObjectId> ids() {
        return ids;
    }

    /** Whether the first attempt is over, however it went. */
    boolean isSettled() {
        return settled;
    }

    boolean hasListed() {
        return listed;
    }

    /** The last error if no list has ever succeeded; otherwise null. */
    @Nullable
    String listFailure() {
        return listed ? null : failure;
    }

    /** When the watch stopped being up to date; null while it is. */
    @Nullable
    Instant behindSince() {
        return behindSince;
    }

    @Override
    public void close() {
        closed = true;
        if (informer != null) {
            informer.stop();
        }
    }

    /** Whether the kind's CRD is missing. The discovery API can lag, so once objects are known, the list must say 404 too. */
    private boolean isAbsent(Throwable cause) {
        return (ids.isEmpty() || ApiServer.code(cause) == HTTP_NOT_FOUND) && api.isCrdMissing(query.kind(), cause);
    }

    private void ended(Throwable cause, boolean absent) {
        long delay = absent ? MAX_DELAY_MILLIS : delayMillis;
        if (absent) {
            ids.forEach(listener::deleted);
            ids.clear();
            settle(null);
        } else {
            // Log an outage once for each kind, not once for each Secret.
            if (failure == null && (!query.isOnDemand() || ApiServer.code(cause) != 0)) {
                LOG.warn("cannot follow {}, and will keep trying: {}", query, ApiServer.why(cause));
            }
            settle(ApiServer.why(cause));
        }
        worker.after(
                Duration.ofMillis(ThreadLocalRandom.current().nextLong(delay / 2, delay)),
                during(attempts, this::start));
    }

    private void settle(@Nullable String why) {
        if (why == null && failure != null && !query.isOnDemand()) {
            LOG.info("following {} again", query);
        }
        failure = why;
        settled = true;
        listed |= why == null;
        behindSince = why == null ? null : requireNonNullElse(behindSince, Instant.now());
        delayMillis = why == null ? MIN_DELAY_MILLIS : Math.min(2 * delayMillis, MAX_DELAY_MILLIS);
        listener.settled(this);
    }

    /** The task, unless that attempt has been closed or replaced by the time it runs. */
    private Runnable during(int attempt, Runnable task) {
        return () -> {
            if (!closed && attempt == attempts) {
                task.run();
            }
        };
    }

    private void later(Runnable task) {
        worker.execute(() -> {
            if (!closed) {
                task.run();
            }
        });
    }

    /**
     * The informer's cache. It keeps only names, which is enough for a new list to reveal deletions. Events are sent
     * from here because an informer fills its cache before it reports that it has started.
     */
    private final class NameStore implements ItemStore<GenericKubernetesResource> {
        @Override
        public String getKey(GenericKubernetesResource object) {
            ObjectId id = Revision.idOf(query.kind(), object);
            return id.namespace() + "/" + id.name();
        }

        @Override
        public @Nullable GenericKubernetesResource put(String key, GenericKubernetesResource object) {
            TrimmedObject trimmed = new TrimmedObject(query.kind(), object);
            ObjectId id = trimmed.revision().id();
            boolean added = ids.add(id);
            later(() -> listener.changed(trimmed));
            return added ? null : ApiServer.stub(id);
        }

        @Override
        public @Nullable GenericKubernetesResource remove(String key) {
            ObjectId id = id(key);
            if (!ids.remove(id)) {
                return null;
            }
            // Not later(), which skips a closed watch: the id has left ids, so nothing else would delete the object.
            worker.execute(() -> listener.deleted(id));
            return ApiServer.stub(id);
        }

        @Override
        public @Nullable GenericKubernetesResource get(String key) {
            return ids.contains(id(key)) ? ApiServer.stub(id(key)) : null;
        }

        @Override
        public Stream<String> keySet() {
            return values().map(this::getKey);
        }

        @Override
        public Stream<GenericKubernetesResource> values() {
            return ids.stream().map(ApiServer::stub);
        }

        @Override
        public int size() {
            return ids.size();
        }

        @Override
        public boolean isFullState() {
            return false;
        }

        private ObjectId id(String key) {
            int slash = key.indexOf('/');
            return new ObjectId(query.kind(), key.substring(0, slash), key.substring(slash + 1));
        }
    }
}

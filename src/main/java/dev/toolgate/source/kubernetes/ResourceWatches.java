package dev.toolgate.source.kubernetes;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.source.Worker;
import java.io.Closeable;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The open watches: one for each of {@link Query#WHOLE_KINDS}, and one for each Secret or ConfigMap that a policy uses.
 */
final class ResourceWatches implements Closeable {
    private final ApiServer api;
    private final Worker worker;
    private final ResourceWatch.Listener listener;
    private final Map<Query, ResourceWatch> open = new ConcurrentHashMap<>();
    private final SetMultimap<ObjectId, Query> uses = HashMultimap.create();
    private final SetMultimap<Query, ObjectId> users = HashMultimap.create();

    /** Use it on the worker's thread only, except for {@link #behindSince}. */
    ResourceWatches(ApiServer api, Worker worker, ResourceWatch.Listener listener) {
        this.api = api;
        this.worker = worker;
        this.listener = listener;
    }

    void start() {
        Query.WHOLE_KINDS.forEach(this::follow);
    }

    void restart() {
        open.values().forEach(ResourceWatch::start);
    }

    /** Sets the queries that a policy needs. Starts the missing watches, and closes those that no policy needs. */
    void use(ObjectId policy, Set<Query> queries) {
        Set<Query> before = uses.replaceValues(policy, queries);
        for (Query query : Sets.difference(queries, before)) {
            users.put(query, policy);
            if (query.isOnDemand() && !open.containsKey(query)) {
                follow(query);
            }
        }
        for (Query query : Sets.difference(before, queries)) {
            users.remove(query, policy);
            ResourceWatch unwanted = users.containsKey(query) ? null : open.remove(query);
            if (unwanted != null) {
                unwanted.close();
                unwanted.ids().stream().filter(id -> !isFollowed(id)).forEach(listener::deleted);
            }
        }
    }

    List<ObjectId> usersOf(Query query) {
        return List.copyOf(users.get(query));
    }

    /** Whether all that the policy uses has been fetched, or has failed to be. */
    boolean haveSettledFor(ObjectId policy) {
        return uses.get(policy).stream().map(open::get).allMatch(watch -> watch == null || watch.isSettled());
    }

    boolean haveListedEveryKind() {
        return Query.WHOLE_KINDS.stream().map(open::get).allMatch(watch -> watch != null && watch.hasListed());
    }

    /** The query's last error if no list has ever succeeded; otherwise null. */
    @Nullable
    String listFailure(Query query) {
        ResourceWatch watch = open.get(query);
        return watch == null ? null : watch.listFailure();
    }

    Stream<Instant> behindSince() {
        return open.values().stream().flatMap(watch -> Stream.ofNullable(watch.behindSince()));
    }

    @Override
    public void close() {
        open.values().forEach(ResourceWatch::close);
    }

    private boolean isFollowed(ObjectId id) {
        return Query.finding(id).stream()
                .map(open::get)
                .anyMatch(watch -> watch != null && watch.ids().contains(id));
    }

    private void follow(Query query) {
        ResourceWatch watch = new ResourceWatch(query, api, worker, listener);
        open.put(query, watch);
        watch.start();
    }
}

package dev.toolgate.source.kubernetes;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import dev.toolgate.manifest.ObjectId;
import java.io.Closeable;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The feeds that are open: one for each whole kind, and one for each Secret or ConfigMap that a policy uses. */
final class ResourceWatches implements Closeable {
    private final ApiServer api;
    private final Worker worker;
    private final ResourceWatch.Listener listener;
    private final Map<Query, ResourceWatch> open = new ConcurrentHashMap<>();
    private final SetMultimap<ObjectId, Query> uses = HashMultimap.create();
    private final SetMultimap<Query, ObjectId> users = HashMultimap.create();

    /** All but {@link #behindSince} is for the worker's thread. */
    ResourceWatches(ApiServer api, Worker worker, ResourceWatch.Listener listener) {
        this.api = api;
        this.worker = worker;
        this.listener = listener;
    }

    void start() {
        Query.WHOLE_KINDS.forEach(this::follow);
    }

    /** Says all that a policy uses now. What no policy uses any more is forgotten. */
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
        return uses.get(policy).stream().map(open::get).allMatch(feed -> feed == null || feed.isSettled());
    }

    boolean haveListedEveryKind() {
        return Query.WHOLE_KINDS.stream().map(open::get).allMatch(feed -> feed != null && feed.hasListed());
    }

    /** Why the query has never been answered, or null. */
    @Nullable
    String obstacle(Query query) {
        ResourceWatch feed = open.get(query);
        return feed == null ? null : feed.obstacle();
    }

    Stream<Instant> behindSince() {
        return open.values().stream().flatMap(feed -> Stream.ofNullable(feed.behindSince()));
    }

    @Override
    public void close() {
        open.values().forEach(ResourceWatch::close);
    }

    private boolean isFollowed(ObjectId id) {
        return Query.finding(id).stream()
                .map(open::get)
                .anyMatch(feed -> feed != null && feed.ids().contains(id));
    }

    private void follow(Query query) {
        ResourceWatch feed = new ResourceWatch(query, api, worker, listener);
        open.put(query, feed);
        feed.start();
    }
}

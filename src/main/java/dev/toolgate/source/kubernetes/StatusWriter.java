package dev.toolgate.source.kubernetes;

import static java.net.HttpURLConnection.HTTP_CONFLICT;

import com.google.common.collect.Comparators;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.source.Worker;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.Closeable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** While this replica is the leader, writes each policy's status and last good version, and records rejections as Events. */
final class StatusWriter implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(StatusWriter.class);

    /** Also keeps two controllers that disagree from overwriting each other at full speed. */
    private static final Duration RETRY = Duration.ofSeconds(3);

    /** Each gateway adds a Lease to a census, so a large fleet is counted less often. */
    private static final Duration CENSUS_PER_GATEWAY = Duration.ofMillis(20);

    private static final Duration MIN_CENSUS_INTERVAL = Duration.ofSeconds(1);

    /** Every gateway is sent each write. This many after each census come to at most 500 watch events a second. */
    private static final int RECOUNTS_PER_CENSUS = 10;

    private final ApiServer api;
    private final Presence presence;
    private final Census census;
    private final LastGoodWriter lastGood;

    /** The uid whose last good version is kept. Used on the worker's thread only. */
    private final Map<ObjectId, String> uids = new HashMap<>();

    private final Worker worker = new Worker("toolgate-status");
    private final Election election;
    private final Map<ObjectId, StatusReport> reports = new ConcurrentHashMap<>();
    private final Map<ObjectId, Revision> revisions = new ConcurrentHashMap<>();
    private final Set<ObjectId> queued = ConcurrentHashMap.newKeySet();
    private final Set<ObjectId> deferred = ConcurrentHashMap.newKeySet();
    private final Map<ObjectId, StatusReport> written = new ConcurrentHashMap<>();
    private final Map<ObjectId, StatusReport> warned = new ConcurrentHashMap<>();

    private boolean failing;

    StatusWriter(ApiServer api, String namespace) {
        this.api = api;
        presence = new Presence(api.client(), namespace);
        census = new Census(api.client(), namespace, presence);
        lastGood = new LastGoodWriter(api, namespace);
        election = new Election(api.client(), namespace, () -> worker.execute(this::takeOver));
    }

    void start() {
        presence.start();
        election.start();
        worker.execute(this::tick);
    }

    void advance(Progress progress, boolean byEdit) {
        presence.advance(progress, byEdit);
    }

    /** @param inForce null if the policy has no valid version here */
    void keep(Revision policy, @Nullable LastGood inForce) {
        worker.execute(() -> {
            String before = uids.put(policy.id(), policy.uid());
            if (before != null && !before.equals(policy.uid())) {
                lastGood.drop(before);
            }
            lastGood.keep(policy.uid(), inForce);
        });
    }

    boolean leads() {
        return election.isWon();
    }

    void observed(Revision revision) {
        ObjectId id = revision.id();
        revisions.put(id, revision);
        StatusReport report = reports.get(id);
        if (report != null && report.isMissingFrom(revision)) {
            if (report.equals(written.get(id))) {
                later(id);
            } else {
                soon(id);
            }
        }
    }

    void publish(StatusReport report) {
        if (!report.equals(reports.put(report.id(), report))) {
            soon(report.id());
        }
    }

    void forget(ObjectId id) {
        reports.remove(id);
        revisions.remove(id);
        // On the worker's thread, so that it runs after any write in progress.
        worker.execute(() -> {
            written.remove(id);
            warned.remove(id);
            Optional.ofNullable(uids.remove(id)).ifPresent(lastGood::drop);
        });
    }

    @Override
    public void close() {
        worker.close();
        election.close();
        presence.close();
    }

    private void takeOver() {
        lastGood.resign();
        census.take();
        reports.keySet().forEach(this::soon);
    }

    private void tick() {
        worker.after(
                Comparators.max(MIN_CENSUS_INTERVAL, CENSUS_PER_GATEWAY.multipliedBy(census.gateways())), this::tick);
        if (leads()) {
            lastGood.flush(this::leads);
            census.take();
            recount();
        } else {
            lastGood.resign();
        }
    }

    /**
     * Corrects counts that are out of date. A node that comes or goes changes the total in every status, so those that
     * someone may be waiting for go first: a change of reason, and then the latest edit.
     */
    private void recount() {
        List<StatusReport> newReason = new ArrayList<>();
        List<StatusReport> newNumbers = new ArrayList<>();
        for (StatusReport report : reports.values()) {
            Revision revision = revisions.get(report.id());
            if (revision != null && !deferred.contains(report.id())) {
                Condition count = census.propagation(report);
                if (report.with(count).isMissingFrom(revision)) {
                    (StatusReport.hasReasonOf(count, revision) ? newNumbers : newReason).add(report);
                }
            }
        }
        Comparator<StatusReport> latestFirst =
                Comparator.comparingLong(StatusReport::position).reversed();
        Stream.concat(
                        newReason.stream().sorted(latestFirst),
                        newNumbers.stream().sorted(latestFirst))
                .limit(RECOUNTS_PER_CENSUS)
                .forEach(report -> write(report.id(), true));
    }

    private void soon(ObjectId id) {
        if (leads() && queued.add(id)) {
            worker.execute(() -> {
                queued.remove(id);
                write(id, false);
            });
        }
    }

    private void later(ObjectId id) {
        if (deferred.add(id)) {
            worker.after(RETRY, () -> {
                deferred.remove(id);
                soon(id);
            });
        }
    }

    private void write(ObjectId id, boolean recount) {
        StatusReport report = reports.get(id);
        if (report == null || !leads()) {
            return;
        }
        // First, so that a version that the status calls programmed outlives this gateway.
        lastGood.flush(this::leads);
        try {
            Revision revision = revisions.get(id);
            StatusReport counted = report.with(census.propagation(report));
            if (revision != null && (recount ? counted : report).isMissingFrom(revision)) {
                revisions.replace(id, revision, api.patchStatus(revision, counted.statusAfter(revision)));
                written.put(id, report);
            }
            if (!report.equals(warned.get(id))) {
                report.rejection()
                        .ifPresent(why -> api.warn(id, report.uid(), report.generation(), "Rejected", why.message()));
                warned.put(id, report);
            }
            failing = false;
        } catch (KubernetesClientException e) {
            // A conflict only means that the object has changed since it was read.
            if (e.getCode() != HTTP_CONFLICT && reports.containsKey(id) && !failing) {
                failing = true;
                LOG.warn("cannot report on {}, and will keep trying: {}", id, ApiServer.why(e));
            }
            later(id);
        }
    }
}

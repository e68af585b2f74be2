package dev.toolgate.source.kubernetes;

import static java.net.HttpURLConnection.HTTP_CONFLICT;

import dev.toolgate.manifest.ObjectId;
import dev.toolgate.source.Worker;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.Closeable;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** While this replica is the leader, writes each policy's status, and records rejections as Events. */
final class StatusWriter implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(StatusWriter.class);

    /** Also keeps two controllers that disagree from overwriting each other at full speed. */
    private static final Duration RETRY = Duration.ofSeconds(3);

    private final ApiServer api;
    private final Worker worker = new Worker("toolgate-status");
    private final Election election;
    private final Map<ObjectId, StatusReport> reports = new ConcurrentHashMap<>();
    private final Map<ObjectId, Revision> revisions = new ConcurrentHashMap<>();
    private final Set<ObjectId> queued = ConcurrentHashMap.newKeySet();
    private final Set<ObjectId> deferred = ConcurrentHashMap.newKeySet();
    private final Map<ObjectId, StatusReport> written = new ConcurrentHashMap<>();
    private final Map<ObjectId, StatusReport> warned = new ConcurrentHashMap<>();
    private boolean failing;

    StatusWriter(ApiServer api, @Nullable String leaseNamespace) {
        this.api = api;
        this.election = new Election(
                api.client(), leaseNamespace, () -> reports.keySet().forEach(this::soon));
    }

    void start() {
        election.start();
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
        });
    }

    @Override
    public void close() {
        worker.close();
        election.close();
    }

    private void soon(ObjectId id) {
        if (leads() && queued.add(id)) {
            worker.execute(() -> write(id));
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

    private void write(ObjectId id) {
        queued.remove(id);
        StatusReport report = reports.get(id);
        if (report == null || !leads()) {
            return;
        }
        try {
            Revision revision = revisions.get(id);
            if (revision != null && report.isMissingFrom(revision)) {
                revisions.replace(id, revision, api.patchStatus(revision, report.statusAfter(revision)));
                written.put(id, report);
            }
            if (!report.equals(warned.get(id))) {
                report.rejection().ifPresent(why -> api.warn(report, "Rejected", why.message()));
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

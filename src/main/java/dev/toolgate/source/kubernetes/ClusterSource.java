package dev.toolgate.source.kubernetes;

import static java.util.Objects.requireNonNull;

import dev.toolgate.policy.BlockedAddresses;
import dev.toolgate.policy.EngineOptions;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.source.Faults;
import dev.toolgate.source.PolicyHealth;
import dev.toolgate.source.PolicySource;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Policy from a cluster, followed as it changes. While the API server is away, the last snapshot stays in force. */
public final class ClusterSource implements PolicySource {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterSource.class);

    /** Each notice visits every open connection, so a burst of changes shares one. New requests never wait for it. */
    private static final Duration NOTICE_INTERVAL = Duration.ofMillis(50);

    /** An informer whose watch has broken retries without a word, and looks like a quiet cluster. */
    private static final Duration PING_INTERVAL = Duration.ofSeconds(5);

    private record Published(Snapshot snapshot, PolicyHealth health, Faults faults, boolean ready) {}

    private final ApiServer api;
    private final Worker worker = new Worker("toolgate-policy");
    private final Worker pinger = new Worker("toolgate-ping");
    private final @Nullable StatusWriter writer;
    private final @Nullable Reporter reporter;
    private final ClusterCache mirror;
    private volatile Published published;
    private volatile @Nullable Instant silentSince;

    private Runnable onChange = () -> {};
    private boolean publishing;
    private boolean resting;
    private boolean noticeOwed;

    private ClusterSource(
            ApiServer api, EngineOptions options, BlockedAddresses guard, @Nullable StatusSettings status) {
        this.api = api;
        writer = status == null ? null : new StatusWriter(api, status.leaseNamespace());
        reporter = status == null ? null : new Reporter(requireNonNull(writer), options, status.hasProvider());
        mirror = new ClusterCache(api, worker, options, guard, reporter, this::publishSoon);
        published =
                new Published(Snapshot.notReady(options, guard), mirror.store().health(0), Faults.NONE, false);
    }

    /**
     * Asks nothing of the cluster until {@link #watch}.
     *
     * @param kubeconfig null to find the cluster as kubectl does
     * @param status null to write nothing
     */
    public static ClusterSource open(
            @Nullable Path kubeconfig, EngineOptions options, BlockedAddresses guard, @Nullable StatusSettings status)
            throws IOException {
        return new ClusterSource(ApiServer.of(kubeconfig), options, guard, status);
    }

    @Override
    public Snapshot snapshot() {
        return published.snapshot();
    }

    @Override
    public boolean isReady() {
        return published.ready();
    }

    @Override
    public PolicyHealth health() {
        return published.health();
    }

    @Override
    public Faults faults() {
        return published.faults();
    }

    @Override
    public Duration age() {
        return Stream.concat(mirror.feeds().behindSince(), Stream.ofNullable(silentSince))
                .min(Comparator.naturalOrder())
                .map(since -> Duration.between(since, Instant.now()))
                .orElse(Duration.ZERO);
    }

    /** Whether this is the replica that writes the status. */
    public boolean leads() {
        return writer != null && writer.leads();
    }

    @Override
    public void watch(Runnable onChange) {
        worker.execute(() -> {
            this.onChange = onChange;
            mirror.feeds().start();
        });
        pinger.after(PING_INTERVAL, this::ping);
    }

    @Override
    public void close() {
        pinger.close();
        worker.close();
        mirror.feeds().close();
        if (writer != null) {
            writer.close();
        }
        api.close();
    }

    /** Changes that are queued already get into the same snapshot. */
    private void publishSoon() {
        if (!publishing) {
            publishing = true;
            worker.execute(this::publish);
        }
    }

    private void publish() {
        publishing = false;
        if (!mirror.isSynced()) {
            return;
        }
        Published before = published;
        Snapshot snapshot = mirror.store().snapshot();
        published =
                new Published(snapshot, mirror.store().health(0), mirror.store().faults(List.of()), true);
        noticeOwed |= !snapshot.equals(before.snapshot());
        notice();
        if (reporter != null) {
            reporter.report(snapshot, mirror.feeds());
        }
        // A replica that has not read the cluster has nothing to say of it, and must not hold the Lease.
        if (writer != null && !before.ready()) {
            writer.start();
        }
    }

    private void notice() {
        if (noticeOwed && !resting) {
            noticeOwed = false;
            resting = true;
            worker.after(NOTICE_INTERVAL, () -> {
                resting = false;
                notice();
            });
            onChange.run();
        }
    }

    private void ping() {
        Instant asked = Instant.now();
        try {
            api.ping();
            if (silentSince != null) {
                LOG.info("the API server is back");
            }
            silentSince = null;
        } catch (KubernetesClientException e) {
            if (silentSince == null && isReady()) {
                LOG.warn("lost the API server; the last policy stays in force: {}", ApiServer.why(e));
                silentSince = asked;
            }
        }
        pinger.after(PING_INTERVAL, this::ping);
    }
}

package dev.toolgate.source.kubernetes;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.toolgate.approval.ApprovalStore;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.source.Faults;
import dev.toolgate.source.PolicyHealth;
import dev.toolgate.source.PolicySource;
import dev.toolgate.source.Worker;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Policy from a cluster, followed as it changes. While the API server is away, the last snapshot stays in force. */
public final class ClusterSource implements PolicySource {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterSource.class);

    /**
     * The least time between two calls of {@code onChange}, which rechecks every open connection. New requests use a
     * new snapshot at once.
     */
    private static final Duration NOTIFY_INTERVAL = Duration.ofMillis(50);

    /** An informer retries a broken watch silently, so only a ping can tell an outage from a quiet cluster. */
    private static final Duration PING_INTERVAL = Duration.ofSeconds(5);

    private static final Duration RETRY_INTERVAL = Duration.ofSeconds(5);

    private record Published(Snapshot snapshot, PolicyHealth health, Faults faults, boolean ready) {}

    private final ApiServer api;
    private final Worker worker = new Worker("toolgate-policy", this::reloadLater);
    private final Worker pinger = new Worker("toolgate-ping");
    private final @Nullable StatusWriter writer;
    private final @Nullable Reporter reporter;
    private final ClusterCache cache;
    private volatile Published published;
    private volatile @Nullable Instant unreachableSince;

    private Runnable onChange = () -> {};
    private boolean publishing;
    private boolean throttled;
    private boolean notificationDue;

    private ClusterSource(
            ApiServer api, EngineOptions options, BlockedAddresses blockedAddresses, @Nullable StatusSettings status) {
        this.api = api;
        String home = status == null ? null : requireNonNullElse(status.leaseNamespace(), api.ownNamespace());
        writer = home == null ? null : new StatusWriter(api, home);
        reporter = status == null ? null : new Reporter(requireNonNull(writer), options, status);
        cache = new ClusterCache(
                api, worker, options, blockedAddresses, reporter, new Fallbacks(home), this::publishSoon);
        published = new Published(
                Snapshot.notReady(options, blockedAddresses), cache.store().health(0), Faults.NONE, false);
    }

    /**
     * Asks nothing of the cluster until {@link #watch}.
     *
     * @param kubeconfig null to find the cluster as kubectl does
     * @param status null to write nothing
     */
    public static ClusterSource open(
            @Nullable Path kubeconfig,
            EngineOptions options,
            BlockedAddresses blockedAddresses,
            @Nullable StatusSettings status)
            throws IOException {
        return new ClusterSource(ApiServer.of(kubeconfig), options, blockedAddresses, status);
    }

    @Override
    public Snapshot snapshot() {
        return published.snapshot();
    }

    @Override
    public Optional<String> whyNotReady() {
        return worker.trouble(System.nanoTime())
                .or(() -> published.ready() ? Optional.empty() : Optional.of("the cluster has not been read yet"));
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
        return Stream.concat(cache.watches().behindSince(), Stream.ofNullable(unreachableSince))
                .min(Comparator.naturalOrder())
                .map(since -> Duration.between(since, Instant.now()))
                .orElse(Duration.ZERO);
    }

    /** It shares this source's client, and so is not to be closed. */
    public ApprovalStore approvals() {
        return new ClusterApprovals(api);
    }

    /** Whether this is the replica that writes the status. */
    public boolean leads() {
        return writer != null && writer.leads();
    }

    @Override
    public void watch(Runnable onChange) {
        worker.execute(() -> {
            this.onChange = onChange;
            cache.watches().start();
        });
        pinger.after(PING_INTERVAL, this::ping);
    }

    @Override
    public void reload() {
        worker.execute(() -> {
            worker.recovered();
            cache.reload();
        });
    }

    /** A task that failed may have lost an event. */
    private void reloadLater() {
        worker.after(RETRY_INTERVAL, this::reload);
    }

    @Override
    public void close() {
        pinger.close();
        worker.close();
        cache.watches().close();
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
        if (!cache.isSynced()) {
            return;
        }
        Published before = published;
        Snapshot snapshot = cache.store().snapshot();
        published =
                new Published(snapshot, cache.store().health(0), cache.store().faults(List.of()), true);
        notificationDue |= !snapshot.equals(before.snapshot());
        notifyListener();
        if (reporter != null) {
            reporter.report(snapshot, cache.watches(), cache.progress());
        }
        // Join the election only after the first sync: before it, this replica has no status to write.
        if (writer != null && !before.ready()) {
            writer.start();
        }
    }

    private void notifyListener() {
        if (notificationDue && !throttled) {
            notificationDue = false;
            throttled = true;
            worker.after(NOTIFY_INTERVAL, () -> {
                throttled = false;
                notifyListener();
            });
            onChange.run();
        }
    }

    private void ping() {
        Instant asked = Instant.now();
        try {
            api.ping();
            if (unreachableSince != null) {
                LOG.info("the API server is back");
            }
            unreachableSince = null;
        } catch (KubernetesClientException e) {
            if (unreachableSince == null && published.ready()) {
                LOG.warn("lost the API server; the last policy stays in force: {}", ApiServer.why(e));
                unreachableSince = asked;
            }
        }
        pinger.after(PING_INTERVAL, this::ping);
    }
}

package dev.toolgate.source.kubernetes;

import static java.net.HttpURLConnection.HTTP_CONFLICT;
import static java.util.Objects.requireNonNullElse;

import dev.toolgate.source.Worker;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderCallbacks;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElectionConfig;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElector;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaderElectionRecord;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaseLock;
import java.io.Closeable;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Leader election through a Lease. Only the replica that holds it writes the status of policies. */
final class Election implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Election.class);
    private static final String LEASE = "toolgate";
    private static final Duration LEASE_DURATION = Duration.ofSeconds(10);
    private static final Duration RENEW_DEADLINE = Duration.ofSeconds(7);
    private static final Duration RETRY = Duration.ofSeconds(1);

    private final KubernetesClient client;
    private final LeaseLock lock;
    private final Runnable onWon;
    private final Worker worker = new Worker("toolgate-election");
    private volatile boolean won;
    private volatile boolean closed;
    private volatile @Nullable CompletableFuture<?> attempt;

    Election(KubernetesClient client, String namespace, Runnable onWon) {
        this.client = client;
        this.onWon = onWon;
        this.lock = new ReportingLock(
                namespace, requireNonNullElse(System.getenv("HOSTNAME"), LEASE) + "_" + UUID.randomUUID());
    }

    /** Joins the election, and joins again whenever the Lease is lost. */
    void start() {
        worker.execute(() -> {
            LeaderElectionConfig config = new LeaderElectionConfig(
                    lock,
                    LEASE_DURATION,
                    RENEW_DEADLINE,
                    RETRY,
                    new LeaderCallbacks(this::win, this::lose, leader -> {}),
                    /* releaseOnCancel= */ true,
                    LEASE);
            CompletableFuture<?> next = new LeaderElector(client, config, worker).start();
            attempt = next;
            next.whenComplete((ended, cause) -> {
                lose();
                worker.after(RETRY, this::start);
            });
        });
    }

    boolean isWon() {
        return won;
    }

    /** Gives the Lease up, so that the next leader need not wait for it to run out. */
    @Override
    public void close() {
        closed = true;
        worker.close();
        CompletableFuture<?> last = attempt;
        if (last != null) {
            last.cancel(false);
        }
    }

    private void win() {
        won = true;
        LOG.info("this replica now writes the status");
        onWon.run();
    }

    private void lose() {
        if (won && !closed) {
            LOG.warn("this replica lost the Lease, and no longer writes the status");
        }
        won = false;
    }

    /** Logs the first failure to read or write the Lease, as the elector retries for ever. */
    private final class ReportingLock extends LeaseLock {
        private volatile boolean failing;

        ReportingLock(String namespace, String identity) {
            super(namespace, LEASE, identity);
        }

        @Override
        public synchronized LeaderElectionRecord get(KubernetesClient client) {
            try {
                return super.get(client);
            } catch (KubernetesClientException e) {
                throw reported(e);
            }
        }

        @Override
        public synchronized void create(KubernetesClient client, LeaderElectionRecord holder) {
            write(() -> super.create(client, holder));
        }

        @Override
        public synchronized void update(KubernetesClient client, LeaderElectionRecord holder) {
            write(() -> super.update(client, holder));
        }

        private void write(Runnable request) {
            try {
                request.run();
                failing = false;
            } catch (KubernetesClientException e) {
                throw reported(e);
            }
        }

        private KubernetesClientException reported(KubernetesClientException e) {
            if (e.getCode() != HTTP_CONFLICT && !failing && !closed) {
                failing = true;
                LOG.warn("cannot use {}, so this replica writes no status: {}", describe(), ApiServer.why(e));
            }
            return e;
        }
    }
}

package dev.toolgate.source.kubernetes;

import static java.util.Objects.requireNonNullElse;

import dev.toolgate.source.Worker;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.Closeable;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This gateway's own Lease, which says that it is alive and what it has in force. {@link Census} reads them all. */
final class Presence implements Closeable {
    static final String LABEL = "toolgate.dev/gateway";
    static final String PROGRESS = "toolgate.dev/progress";
    static final Duration LIFETIME = Duration.ofSeconds(30);

    private static final Logger LOG = LoggerFactory.getLogger(Presence.class);
    private static final Duration RENEWAL = Duration.ofSeconds(10);

    /** The least time between two writes, however often policies are edited. */
    private static final Duration PAUSE = Duration.ofSeconds(2);

    private final KubernetesClient client;
    private final String namespace;
    private final String name = "toolgate-" + UUID.randomUUID();
    private final Worker worker = new Worker("toolgate-presence");
    private final AtomicBoolean edited = new AtomicBoolean(true);
    private volatile Progress progress = Progress.NONE;
    private volatile boolean written;
    private long renewAt = System.nanoTime();
    private boolean failing;

    Presence(KubernetesClient client, String namespace) {
        this.client = client;
        this.namespace = namespace;
    }

    void start() {
        worker.execute(this::tick);
    }

    String name() {
        return name;
    }

    /** Progress with no edit behind it, as after a write of a status, waits for the next renewal. */
    void advance(Progress next, boolean byEdit) {
        boolean urgent = byEdit || !next.behind().equals(progress.behind());
        progress = next;
        if (urgent) {
            edited.set(true);
        }
    }

    @Override
    public void close() {
        worker.close();
        try {
            if (written) {
                client.leases().inNamespace(namespace).withName(name).delete();
            }
        } catch (KubernetesClientException e) {
            LOG.info("the Lease {} is left to run out: {}", name, ApiServer.why(e));
        }
    }

    private void tick() {
        if (edited.getAndSet(false) || System.nanoTime() - renewAt >= 0) {
            renewAt = System.nanoTime() + RENEWAL.toNanos();
            renew();
        }
        worker.after(PAUSE, this::tick);
    }

    private void renew() {
        try {
            client.resource(new LeaseBuilder()
                            .withNewMetadata()
                            .withNamespace(namespace)
                            .withName(name)
                            .addToLabels(LABEL, "true")
                            .addToAnnotations(PROGRESS, progress.json())
                            .endMetadata()
                            .withNewSpec()
                            .withHolderIdentity(requireNonNullElse(System.getenv("HOSTNAME"), name))
                            .withLeaseDurationSeconds((int) LIFETIME.toSeconds())
                            .withRenewTime(ZonedDateTime.now(ZoneOffset.UTC))
                            .endSpec()
                            .build())
                    .fieldManager("toolgate")
                    .forceConflicts()
                    .serverSideApply();
            written = true;
            failing = false;
        } catch (KubernetesClientException e) {
            if (!failing && !Thread.currentThread().isInterrupted()) {
                LOG.warn("cannot write its Lease, so no status counts this gateway: {}", ApiServer.why(e));
            }
            failing = true;
        }
    }
}

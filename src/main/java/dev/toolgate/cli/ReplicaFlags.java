package dev.toolgate.cli;

import static java.util.Objects.requireNonNullElse;

import dev.toolgate.source.kubernetes.StatusSettings;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of a gateway that serves a cluster. */
final class ReplicaFlags {
    private static final Duration CLUSTER_CALLER_WAIT = Duration.ofSeconds(2);

    @Option(
            names = "--no-status",
            description = "Writes nothing to the cluster: no status, Event, Lease or last good version.")
    boolean noStatus;

    @Option(
            names = "--lease-namespace",
            paramLabel = "NAME",
            description = "Holds the Leases and the last good versions. Default: the gateway's own namespace")
    @Nullable
    String leaseNamespace;

    @Option(
            names = "--caller-wait",
            paramLabel = "TIME",
            description = "How long an unknown address waits for its Pod. Default: 2s with --kubernetes, else none")
    @Nullable
    Duration callerWait;

    Duration callerWait(ClusterFlags cluster) {
        return requireNonNullElse(callerWait, cluster.isChosen() ? CLUSTER_CALLER_WAIT : Duration.ZERO);
    }

    /** Null if no status is written. */
    @Nullable
    StatusSettings status(ServiceFlags services, boolean onNode, boolean sharesState) {
        return noStatus
                ? null
                : new StatusSettings(leaseNamespace, services.provider != null, onNode, onNode || sharesState);
    }
}

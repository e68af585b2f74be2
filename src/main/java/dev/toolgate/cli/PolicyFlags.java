package dev.toolgate.cli;

import dev.toolgate.net.Cidr;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.source.FileSource;
import dev.toolgate.source.InvalidPolicyException;
import dev.toolgate.source.kubernetes.ClusterCopy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import picocli.CommandLine.Mixin;

/** The policy as a gateway with the same flags would hold it, loaded once. */
final class PolicyFlags {
    @Mixin
    EngineFlags engine = new EngineFlags();

    @Mixin
    ClusterFlags cluster = new ClusterFlags();

    Snapshot load() throws IOException, InvalidPolicyException {
        return load(engine.policy, cluster, engine.options(), engine.allowedDestinations);
    }

    static Snapshot load(List<Path> paths, ClusterFlags cluster, EngineOptions options, List<Cidr> allowedDestinations)
            throws IOException, InvalidPolicyException {
        BlockedAddresses guard = new BlockedAddresses(allowedDestinations, listener -> false);
        if (cluster.isChosen()) {
            // A gateway goes on with a cluster's invalid objects, so the answers here do too.
            ClusterCopy copy = ClusterCopy.load(cluster.kubeconfig, options, guard);
            copy.problems().forEach(problem -> Authoring.warn(problem.toString(), cluster.command));
            copy.differences().forEach(difference -> Authoring.warn(difference, cluster.command));
            return copy.snapshot();
        }
        try (FileSource source = FileSource.open(paths, options, guard)) {
            return source.snapshot();
        }
    }
}

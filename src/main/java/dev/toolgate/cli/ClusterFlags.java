package dev.toolgate.cli;

import static com.google.common.base.Preconditions.checkArgument;

import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.source.PolicySource;
import dev.toolgate.source.kubernetes.ClusterSource;
import dev.toolgate.source.kubernetes.StatusSettings;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The flags that take the policy from a cluster. */
@SuppressWarnings("NullAway.Init") // picocli fills in the command
final class ClusterFlags {
    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Option(names = "--kubernetes", description = "Takes policies and Pods from a cluster, in place of --policy.")
    boolean kubernetes;

    @Option(
            names = "--kubeconfig",
            paramLabel = "FILE",
            description = "That cluster. Default: KUBECONFIG, ~/.kube/config, or the Pod's service account")
    @Nullable
    Path kubeconfig;

    boolean isChosen() {
        checkArgument(kubernetes || kubeconfig == null, "--kubeconfig needs --kubernetes");
        checkArgument(
                !kubernetes || !command.commandLine().getParseResult().hasMatchedOption("--policy"),
                "--kubernetes takes the place of --policy; give one of them");
        return kubernetes;
    }

    PolicySource follow(EngineOptions options, BlockedAddresses guard, @Nullable StatusSettings status)
            throws IOException {
        return ClusterSource.open(kubeconfig, options, guard, status);
    }
}

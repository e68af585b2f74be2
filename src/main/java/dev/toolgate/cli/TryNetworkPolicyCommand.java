package dev.toolgate.cli;

import dev.toolgate.sandbox.lockdown.NetworkPolicyProbe;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "try-network-policy",
        hidden = true,
        description =
                "What helm test runs in a Pod. Exits 1 unless the allowed port connects and the denied one does not.",
        footer = {"", "Example:", "  toolgate try-network-policy toolgate-admin --allowed-port 3128 --denied-port 9128"
        })
@SuppressWarnings("NullAway.Init") // picocli fills it in
final class TryNetworkPolicyCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Parameters(paramLabel = "HOST", description = "A host that listens on both ports.")
    String host;

    @Option(names = "--allowed-port", paramLabel = "PORT", required = true, description = "One that the policy allows.")
    int allowedPort;

    @Option(names = "--denied-port", paramLabel = "PORT", required = true, description = "One that it does not.")
    int deniedPort;

    @Option(
            names = "--patience",
            paramLabel = "TIME",
            defaultValue = "15s",
            description = "How long the policy may take to apply. Default: ${DEFAULT-VALUE}")
    Duration patience;

    @Override
    public Integer call() {
        NetworkPolicyProbe.Result result = NetworkPolicyProbe.run(host, allowedPort, deniedPort, patience);
        spec.commandLine().getOut().println(result.message());
        return result.passed() ? 0 : 1;
    }
}

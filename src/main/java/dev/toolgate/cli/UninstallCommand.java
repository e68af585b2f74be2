package dev.toolgate.cli;

import dev.toolgate.source.kubernetes.NodeApi;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(
        name = "uninstall-nodes",
        description = "Has each node's gateway remove its rules and stop. helm uninstall runs this.",
        footer = {"", "Example:", "  toolgate uninstall-nodes    # with the gateways' namespace as the current one"},
        hidden = true)
final class UninstallCommand implements Callable<Integer> {
    @Override
    public Integer call() throws IOException, InterruptedException {
        try (NodeApi api = new NodeApi(null)) {
            api.uninstall();
        }
        return 0;
    }
}

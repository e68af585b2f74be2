package dev.toolgate.cli;

import dev.toolgate.demo.Demo;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "demo",
        description =
                "Sends an allowed and a denied call through the real gateway, and shows what the server received.",
        footer = {"", "Example:", "  toolgate demo --keep"})
@SuppressWarnings("NullAway.Init") // picocli fills it in
final class DemoCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Option(names = "--keep", description = "Stays up, and prints curl lines to try.")
    boolean keep;

    @Override
    public Integer call() throws Exception {
        // The demo tells its own story, so the gateway's log keeps to warnings.
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "warn");
        return Demo.run(Server::start, keep, spec.commandLine().getOut());
    }
}

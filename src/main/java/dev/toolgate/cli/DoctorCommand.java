package dev.toolgate.cli;

import dev.toolgate.sandbox.doctor.Doctor;
import dev.toolgate.sandbox.doctor.DoctorReport;
import java.net.InetAddress;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "doctor",
        description = "Run inside a sandbox, checks that calls to a URL have no way round the gateway. Exits 1 if a"
                + " check fails.",
        footer = {"", "Example:", "  toolgate doctor https://mcp.example.com/mcp"})
@SuppressWarnings("NullAway.Init") // picocli fills it in
final class DoctorCommand implements Callable<Integer> {

    @Spec
    CommandSpec spec;

    @Parameters(paramLabel = "URL", description = "An MCP server's URL, as the agent uses it.")
    String url;

    @Option(names = "--output", paramLabel = "FORMAT", description = "text (the default) or json.")
    Output output = Output.TEXT;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            defaultValue = "5s",
            description = "How long each connection and reply may take. Default: ${DEFAULT-VALUE}")
    Duration timeout;

    @Override
    public Integer call() {
        if (timeout.toMillis() < 1 || timeout.compareTo(Duration.ofHours(1)) > 0) {
            throw new IllegalArgumentException("--timeout must be from 1ms to 1h");
        }
        DoctorReport report = new Doctor(url, System.getenv(), InetAddress::getAllByName, timeout).examine();
        spec.commandLine().getOut().println(output == Output.JSON ? report.json() : report.text());
        return report.passed() ? 0 : 1;
    }
}

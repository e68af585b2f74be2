package dev.toolgate.cli;

import static java.util.Objects.requireNonNullElse;

import dev.toolgate.audit.chain.Finding;
import dev.toolgate.audit.chain.Verifier;
import dev.toolgate.net.Text;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "verify",
        description = "Checks that no line of a decision log was changed, removed, reordered, inserted or cut off.",
        footer = {
            "",
            "Exits 0 if each log is whole, or is from before logs were signed; 1 if one was tampered with, naming the first place; 2 for bad input. It is safe beside a running gateway.",
            "",
            "Examples:",
            "  toolgate verify --state /var/lib/toolgate",
            "  toolgate verify copy/decisions.jsonl --key log-key.pub --checkpoint kept.json"
        })
@SuppressWarnings("NullAway.Init") // picocli fills in the defaults
final class VerifyCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Parameters(
            paramLabel = "LOG",
            description =
                    "A log, with its rotated files and checkpoints beside it, or the captured output of one gateway. Default: every log in --state")
    List<Path> logs = new ArrayList<>();

    @Option(
            names = "--state",
            paramLabel = "DIR",
            description = "The gateway's state folder. Default: the first LOG's folder, or else .toolgate")
    @Nullable
    Path state;

    @Option(
            names = "--key",
            paramLabel = "FILE",
            description = "The public key that the logs must be signed with. Default: log-key.pub in --state")
    @Nullable
    Path key;

    @Option(
            names = "--checkpoint",
            paramLabel = "FILE",
            description =
                    "Checkpoints that were kept elsewhere, as JSON. A log that was cut back or rewritten since then fails. Repeatable.")
    List<Path> checkpoints = new ArrayList<>();

    @Option(
            names = "--output",
            paramLabel = "text|json",
            description = "json prints one object for each log. Default: text")
    Output output = Output.TEXT;

    private final Set<Finding.Status> seen = EnumSet.noneOf(Finding.Status.class);

    @Override
    public Integer call() throws IOException {
        Path usual = logs.isEmpty()
                ? Path.of(".toolgate")
                : requireNonNullElse(logs.get(0).getParent(), Path.of("."));
        if (state != null && !Files.isDirectory(state)) {
            throw new IOException("--state " + state + " is not a folder");
        }
        new Verifier(requireNonNullElse(state, usual), key).verify(logs, checkpoints, this::print);
        if (seen.equals(Set.of(Finding.Status.SKIPPED))) {
            throw new IOException("there was no log to verify");
        }
        return seen.contains(Finding.Status.TAMPERED) ? 1 : 0;
    }

    private void print(Finding finding) {
        seen.add(finding.status());
        PrintWriter out = spec.commandLine().getOut();
        String status = finding.status().name().toLowerCase(Locale.ROOT);
        if (output == Output.JSON) {
            ObjectNode json = JsonNodeFactory.instance
                    .objectNode()
                    .put("status", status)
                    .put("file", finding.file().toString());
            if (finding.line() > 0) {
                json.put("line", finding.line());
            }
            finding.notes().forEach(json.put("message", finding.message()).putArray("notes")::add);
            out.println(Output.json(json));
        } else {
            out.println(Text.printable(finding.file() + (finding.line() > 0 ? ":" + finding.line() : "") + ": " + status
                    + ": " + finding.message()));
            finding.notes().forEach(note -> out.println("  " + Text.printable(note)));
        }
    }
}

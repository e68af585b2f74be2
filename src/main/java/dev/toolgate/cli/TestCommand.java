package dev.toolgate.cli;

import static com.google.common.base.Preconditions.checkArgument;

import dev.toolgate.analysis.Hints;
import dev.toolgate.analysis.cases.Case;
import dev.toolgate.analysis.cases.JUnitXml;
import dev.toolgate.analysis.cases.Replay;
import dev.toolgate.analysis.cases.TableReader;
import dev.toolgate.analysis.cases.TestReport;
import dev.toolgate.cli.Converters.FixedAddress;
import dev.toolgate.manifest.read.Document;
import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.manifest.syntax.Problem;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.source.InvalidPolicyException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "test",
        description = "Tests a policy against tables of calls, or lists the recorded calls that it decides differently."
                + " Exits 1 if a case fails or a call differs.",
        footer = {
            "",
            "Examples:",
            "  toolgate test --policy policy cases.yaml --junit report.xml",
            "  toolgate test --policy draft --replay .toolgate/decisions.jsonl"
        })
@SuppressWarnings("NullAway.Init") // picocli fills in the command
final class TestCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Parameters(paramLabel = "TABLE", description = "A YAML file of callers and cases.")
    List<Path> tables = new ArrayList<>();

    @Option(names = "--replay", paramLabel = "LOG", description = "A decision log, with its rotated files. Repeatable.")
    List<Path> logs = new ArrayList<>();

    @Option(
            names = "--label",
            paramLabel = "KEY=VALUE",
            description = "A label of every logged Pod that the policy no longer holds. Repeatable.")
    Map<String, String> labels = new LinkedHashMap<>();

    @Option(
            names = "--resolve",
            paramLabel = "HOST=ADDRESS",
            description = "What a name resolves to, where a table or the log does not say. Repeatable.")
    List<FixedAddress> addresses = new ArrayList<>();

    @Option(
            names = "--ignore-unknown",
            description =
                    "Passes a replay although the policy has changed, and the log holds too little to judge some calls again.")
    boolean ignoreUnknown;

    @Option(
            names = "--fail-unknown",
            description =
                    "Fails a replay if any call turns on what the log does not hold, such as its arguments. Use it with a log that is too old to name its policy's version.")
    boolean failUnknown;

    @Option(names = "--junit", paramLabel = "FILE", description = "Also writes the results there as JUnit XML.")
    @Nullable
    Path junit;

    @Option(names = "--output", paramLabel = "text|json", description = "Default: text")
    Output output = Output.TEXT;

    @Mixin
    PolicyFlags policy;

    @Override
    public Integer call() throws IOException, InvalidPolicyException {
        if (tables.isEmpty() && logs.isEmpty()) {
            throw new ParameterException(spec.commandLine(), "give a table of cases, or --replay");
        }
        if (logs.isEmpty() && (ignoreUnknown || failUnknown || !labels.isEmpty())) {
            throw new ParameterException(
                    spec.commandLine(), "--fail-unknown, --label and --ignore-unknown go with --replay");
        }
        if (ignoreUnknown && failUnknown) {
            throw new ParameterException(spec.commandLine(), "give only one of --ignore-unknown and --fail-unknown");
        }
        Snapshot snapshot = policy.load();
        List<TestReport> reports = runTables(snapshot);
        if (!logs.isEmpty()) {
            reports.add(replay(snapshot));
        }
        Predicate<TestReport.Entry> failing = entry -> entry.status() == TestReport.Status.UNKNOWN
                ? failUnknown || (entry.differs() && !ignoreUnknown)
                : entry.differs();
        boolean passed =
                reports.stream().flatMap(report -> report.entries().stream()).noneMatch(failing);
        Authoring.print(
                output == Output.JSON
                        ? json(reports, passed)
                        : reports.stream().map(TestReport::text).collect(Collectors.joining("\n")),
                spec);
        if (junit != null) {
            Files.writeString(junit, JUnitXml.of(reports, failing));
        }
        return passed ? 0 : 1;
    }

    private List<TestReport> runTables(Snapshot snapshot) throws IOException, InvalidPolicyException {
        List<TestReport> reports = new ArrayList<>();
        List<Problem> problems = new ArrayList<>();
        for (Path table : tables) {
            Document<List<Case>> read = TableReader.read(
                    table.toString(),
                    Authoring.read(table, ManifestFile.MAX_BYTES),
                    snapshot,
                    FixedAddress.byHost(addresses));
            problems.addAll(read.problems());
            List<Case> cases = read.value();
            if (cases != null) {
                reports.add(TestReport.ofTable(
                        table.toString(),
                        cases.stream().map(row -> row.run(snapshot)).toList()));
            }
        }
        if (!problems.isEmpty()) {
            throw new InvalidPolicyException(problems);
        }
        return reports;
    }

    private TestReport replay(Snapshot snapshot) throws IOException {
        Replay replay = new Replay(
                snapshot,
                new Hints(labels.isEmpty() ? null : Authoring.labels(labels), FixedAddress.byHost(addresses)));
        Authoring.readLogs(logs, replay, spec);
        checkArgument(
                replay.sawPolicyAtWork(), "the log holds no call that a policy decided, so there is nothing to replay");
        return replay.report();
    }

    private static String json(List<TestReport> reports, boolean passed) {
        ObjectNode json = JsonMapper.shared().createObjectNode().put("passed", passed);
        json.putArray("reports").addAll(reports.stream().map(TestReport::json).toList());
        return Output.json(json) + "\n";
    }
}

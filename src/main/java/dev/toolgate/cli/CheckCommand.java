package dev.toolgate.cli;

import static com.google.common.base.Preconditions.checkArgument;

import dev.toolgate.analysis.check.CheckReport;
import dev.toolgate.analysis.check.Checker;
import dev.toolgate.source.InvalidPolicyException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "check",
        description = "Finds the mistakes in a policy. Exits 2 for errors, 1 for warnings, else 0.",
        footer = {
            "",
            "Examples:",
            "  toolgate check examples/research-agent",
            "  toolgate check --kubernetes",
            "  toolgate check policy --output sarif > toolgate.sarif"
        })
@SuppressWarnings("NullAway.Init") // picocli fills it in
final class CheckCommand implements Callable<Integer> {
    enum Form {
        TEXT,
        JSON,
        SARIF
    }

    @Spec
    CommandSpec spec;

    @Parameters(paramLabel = "PATH", description = "Files or folders of manifests, checked as one policy.")
    List<Path> paths = new ArrayList<>();

    @Option(names = "--output", paramLabel = "FORMAT", description = "text (the default), json or sarif.")
    Form output = Form.TEXT;

    @Mixin
    PolicyFlags policy;

    @Override
    public Integer call() throws IOException {
        CheckReport report = check();
        spec.commandLine()
                .getOut()
                .println(
                        switch (output) {
                            case TEXT -> report.text();
                            case JSON -> Output.json(report.json());
                            case SARIF -> Output.json(report.sarif());
                        });
        return report.exitCode();
    }

    private CheckReport check() throws IOException {
        EngineFlags engine = policy.engine;
        boolean onCluster = policy.cluster.isChosen();
        if (!paths.isEmpty()) {
            checkArgument(!onCluster, "--kubernetes takes the place of PATH; give one of them");
            boolean flagged = spec.commandLine().getParseResult().hasMatchedOption("--policy");
            engine.policy = flagged
                    ? Stream.concat(paths.stream(), engine.policy.stream()).toList()
                    : paths;
        }
        String source = onCluster ? "cluster" : engine.policy.get(0).toString();
        try {
            return Checker.check(policy.load().inventory(), engine.options(), source);
        } catch (InvalidPolicyException e) {
            return Checker.invalid(e.problems());
        }
    }
}

package dev.toolgate.cli;

import static com.google.common.base.Preconditions.checkArgument;

import dev.toolgate.analysis.diff.DiffReport;
import dev.toolgate.analysis.diff.Differ;
import dev.toolgate.manifest.Policy;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.source.FileSource;
import dev.toolgate.source.InvalidPolicyException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "diff",
        description =
                "Decides whether NEW allows any call that OLD refuses, for every possible Pod, host and tool. Exits 0 if it proves"
                        + " that there is none, 1 if it shows one, 3 if it cannot decide, and 2 for bad input. It takes no --policy.",
        footer = {
            "",
            "Examples:",
            "  toolgate diff old/policy policy",
            "  toolgate diff old/policy policy --output markdown > comment.md"
        },
        modelTransformer = DiffCommand.WithoutPolicyFlag.class)
@SuppressWarnings("NullAway.Init") // picocli fills it in
final class DiffCommand implements Callable<Integer> {
    enum Form {
        TEXT,
        JSON,
        SARIF,
        MARKDOWN
    }

    /** OLD and NEW take the place of {@code --policy}. */
    static final class WithoutPolicyFlag implements IModelTransformer {
        @Override
        public CommandSpec transform(CommandSpec command) {
            return command.remove(command.findOption("--policy"));
        }
    }

    @Spec
    CommandSpec spec;

    @Parameters(index = "0", paramLabel = "OLD", description = "The file or folder of manifests before the change.")
    Path before;

    @Parameters(index = "1", paramLabel = "NEW", description = "The file or folder of manifests after the change.")
    Path after;

    @Option(
            names = "--output",
            paramLabel = "FORMAT",
            description = "text (the default), json, sarif, or markdown for a pull request.")
    Form output = Form.TEXT;

    @Option(
            names = "--max-cases",
            paramLabel = "N",
            description = "Gives up after about this many trial calls, and exits 3 unless one was looser. Default: "
                    + Differ.MAX_CASES)
    int maxCases = Differ.MAX_CASES;

    @Mixin
    EngineFlags engine = new EngineFlags();

    @Override
    public Integer call() throws IOException, InvalidPolicyException {
        checkArgument(maxCases > 0, "--max-cases must be above zero");
        BlockedAddresses blocked = new BlockedAddresses(engine.allowedDestinations, listener -> false);
        Snapshot was = load(before, blocked);
        Snapshot is = load(after, blocked);
        // Two wrong folders must not pass for a proof.
        checkArgument(
                Stream.of(was, is)
                        .anyMatch(snapshot ->
                                snapshot.inventory().all(Policy.class).findAny().isPresent()),
                "neither %s nor %s holds a policy",
                before,
                after);
        DiffReport report = Differ.compare(was, is, blocked, maxCases).explainedWith(explainFlags());
        String text = switch (output) {
            case TEXT -> report.text();
            case JSON -> Output.json(report.json());
            case SARIF -> Output.json(report.sarif());
            case MARKDOWN -> report.markdown();
        };
        Authoring.print(text + "\n", spec);
        return report.exitCode();
    }

    private Snapshot load(Path path, BlockedAddresses blocked) throws InvalidPolicyException {
        try (FileSource source = FileSource.open(List.of(path), engine.options(), blocked)) {
            return source.snapshot();
        }
    }

    /** NEW, and the flags given here that change what is decided. */
    private List<String> explainFlags() {
        List<String> flags = new ArrayList<>(List.of("--policy", after.toString()));
        for (OptionSpec option : spec.commandLine().getParseResult().matchedOptionsSet()) {
            if (!Set.of("--output", "--max-cases").contains(option.longestName())) {
                option.originalStringValues().forEach(value -> flags.add(option.longestName() + "=" + value));
            }
        }
        return flags;
    }
}

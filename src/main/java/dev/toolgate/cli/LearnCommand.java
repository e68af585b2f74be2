package dev.toolgate.cli;

import static com.google.common.base.Preconditions.checkArgument;

import dev.toolgate.analysis.learn.LearnedPolicy;
import dev.toolgate.analysis.learn.Learner;
import dev.toolgate.analysis.learn.PodSelection;
import dev.toolgate.manifest.syntax.Format;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.source.InvalidPolicyException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "learn",
        description = "Prints the default-deny policy that allows what some Pods did, and lists what they were denied."
                + " Of the policy in force, it uses only the Pods' labels.",
        footer = {
            "",
            "Examples:",
            "  toolgate learn --pod agents/research > learnt.yaml",
            "  toolgate learn decisions.jsonl --pod 'agents/research-*' --label app=research --name research"
        })
@SuppressWarnings("NullAway.Init") // picocli fills in the defaults
final class LearnCommand implements Callable<Integer> {
    /** Leaves room for the number of a further TrafficPolicy. */
    private static final int MAX_NAME = 240;

    @Spec
    CommandSpec spec;

    @Parameters(
            paramLabel = "LOG",
            defaultValue = Authoring.USUAL_LOG,
            description = "A decision log, with its rotated files. Default: " + Authoring.USUAL_LOG)
    List<Path> logs;

    @Option(
            names = "--pod",
            paramLabel = "NAMESPACE/NAME",
            description = "A workload to learn from, as the console names it, or else a Pod, whose name may end in *."
                    + " Repeatable. Default: those of toolgate run")
    List<String> pods = new ArrayList<>();

    @Option(
            names = "--label",
            paramLabel = "KEY=VALUE",
            description = "Selects by this label, and leaves out Pods that lack it. Repeatable."
                    + " Default: the labels that the Pods share")
    Map<String, String> labels = new LinkedHashMap<>();

    @Option(names = "--name", paramLabel = "NAME", description = "The objects' name. Default: learnt")
    String name = "learnt";

    @Option(names = "--output", paramLabel = "text|json", description = "text is YAML. Default: text")
    Output output = Output.TEXT;

    @Option(
            names = "--policy",
            paramLabel = "PATH",
            defaultValue = "policy",
            description = "A file or folder of manifests that holds the Pods. Repeatable. Default: ./policy")
    List<Path> policy;

    @Mixin
    ClusterFlags cluster;

    @Override
    public Integer call() throws IOException, InvalidPolicyException {
        checkArgument(
                Authoring.require("--name", name, Format.NAME).length() <= MAX_NAME,
                "--name is limited to %s characters",
                MAX_NAME);
        // The log of a run describes its own Pods, so it needs no ./policy.
        boolean given = spec.commandLine().getParseResult().hasMatchedOption("--policy");
        Snapshot known = PolicyFlags.load(
                policy.stream().filter(path -> given || Files.exists(path)).toList(),
                cluster,
                EngineOptions.DEFAULTS,
                List.of());
        Learner learner = new Learner(new PodSelection(pods, Authoring.labels(labels), known));
        Authoring.readLogs(logs, learner, spec);
        LearnedPolicy lesson = learner.lesson(name);
        Authoring.print(output == Output.JSON ? Output.json(lesson.json()) + "\n" : lesson.yaml(), spec);
        lesson.warnings().forEach(warning -> Authoring.warn(warning, spec));
        return 0;
    }
}

package dev.toolgate.cli;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Joiner;
import com.google.common.collect.Lists;
import dev.toolgate.analysis.Described;
import dev.toolgate.analysis.Hints;
import dev.toolgate.analysis.SimulatedCaller;
import dev.toolgate.analysis.Url;
import dev.toolgate.analysis.explain.Explanation;
import dev.toolgate.cli.Converters.FixedAddress;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.syntax.Format;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Body;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.source.InvalidPolicyException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

@Command(
        name = "explain",
        description =
                "Shows how a call is decided, without sending it. Exits 0 if it is allowed, 1 if it is denied or needs approval,"
                        + " and 2 if that turns on something not given.",
        footer = {
            "",
            "Examples:",
            "  toolgate explain --policy policy --pod agents/research --url https://mcp.example.com/mcp --tool read_file",
            "  toolgate explain --policy policy --decision 019b57a2-6c1e-7d3a-9f41-0c5e2b7a8d10"
        })
@SuppressWarnings("NullAway.Init") // picocli fills in the command
final class ExplainCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Option(names = "--pod", paramLabel = "NAMESPACE/NAME", description = "The caller.")
    @Nullable
    String pod;

    @Option(
            names = "--label",
            paramLabel = "KEY=VALUE",
            description = "A label to give --pod, any Pod of --namespace, or a logged Pod that is gone. Repeatable.")
    Map<String, String> labels = new LinkedHashMap<>();

    @Option(names = "--namespace", paramLabel = "NAME", description = "The caller is any Pod there with the --labels.")
    @Nullable
    String namespace;

    @Option(names = "--source", paramLabel = "ADDRESS", description = "The caller is whoever has this address.")
    @Nullable
    String source;

    @Option(names = "--url", paramLabel = "URL", description = "https://, http://, or tcp://HOST:PORT for other bytes.")
    @Nullable
    String url;

    @Option(names = "--method", paramLabel = "METHOD", description = "Default: POST with a tool or a body, else GET")
    @Nullable
    String method;

    @Option(
            names = "--header",
            paramLabel = "'NAME: VALUE'",
            description = "A header; with no value, takes a usual one away. Repeatable.")
    List<String> headers = new ArrayList<>();

    @Option(names = "--tool", paramLabel = "NAME", description = "The body is a tools/call of this tool.")
    @Nullable
    String tool;

    @Option(names = "--arguments", paramLabel = "JSON", description = "That call's arguments. Default: {}")
    @Nullable
    String arguments;

    @Option(names = "--body", paramLabel = "TEXT|@FILE", description = "The whole body, in place of --tool.")
    @Nullable
    String body;

    @Option(
            names = "--resolve",
            paramLabel = "HOST=ADDRESS",
            description = "What a name resolves to; DNS is never asked. Repeatable.")
    List<FixedAddress> addresses = new ArrayList<>();

    @Option(names = "--decision", paramLabel = "ID", description = "Explains a logged decision, in place of --url.")
    @Nullable
    String decision;

    @Option(
            names = "--decision-log",
            paramLabel = "FILE",
            defaultValue = Authoring.USUAL_LOG,
            description = "Where to look for it, rotated files included. Repeatable. Default: " + Authoring.USUAL_LOG)
    List<Path> logs;

    @Option(names = "--output", paramLabel = "text|json", description = "Default: text")
    Output output = Output.TEXT;

    @Mixin
    PolicyFlags policy;

    @Override
    public Integer call() throws IOException, InvalidPolicyException {
        Authoring.labels(labels);
        Explanation explanation = decision == null ? described() : logged(decision);
        Authoring.print(output == Output.JSON ? Output.json(explanation.json()) + "\n" : explanation.text(), spec);
        return switch (explanation.verdict()) {
            case ALLOWED -> 0;
            case DENIED, APPROVAL -> 1;
            case UNKNOWN -> Toolgate.BAD_INPUT;
        };
    }

    private Explanation described() throws IOException, InvalidPolicyException {
        if (url == null) {
            throw badUsage("give --url, or --decision");
        }
        if (Stream.of(pod, namespace, source).filter(Objects::nonNull).count() != 1) {
            throw badUsage("name the caller with one of --pod, --namespace and --source");
        }
        Described call = new Described(
                Url.parse(url), method, Lists.transform(headers, ExplainCommand::header), tool, arguments(), body());
        Snapshot snapshot = policy.load();
        return Explanation.of(call.by(caller(snapshot), FixedAddress.byHost(addresses)), snapshot);
    }

    private Explanation logged(String id) throws IOException, InvalidPolicyException {
        for (String flag : List.of(
                "--pod",
                "--namespace",
                "--source",
                "--url",
                "--method",
                "--header",
                "--tool",
                "--arguments",
                "--body")) {
            if (spec.commandLine().getParseResult().hasMatchedOption(flag)) {
                throw badUsage("--decision does not take " + flag);
            }
        }
        List<DecisionRecord> found = new ArrayList<>();
        Authoring.readLogs(
                logs,
                record -> {
                    if (record.id().equals(id)) {
                        found.add(record);
                    }
                },
                spec);
        checkArgument(
                !found.isEmpty(),
                "no decision %s in %s; see --decision-log",
                id,
                Joiner.on(", ").join(logs));
        return Explanation.of(
                found.get(0),
                policy.load(),
                new Hints(labels.isEmpty() ? null : labels, FixedAddress.byHost(addresses)));
    }

    private SimulatedCaller caller(Snapshot snapshot) {
        if (namespace != null) {
            return SimulatedCaller.labelled(Authoring.require("--namespace", namespace, Format.NAMESPACE), labels);
        }
        if (source != null) {
            checkArgument(labels.isEmpty(), "--source does not take --label");
            return SimulatedCaller.at(Addresses.parse(source), snapshot);
        }
        Pod known = SimulatedCaller.named(String.valueOf(pod), snapshot);
        SimulatedCaller caller = SimulatedCaller.of(known, snapshot);
        Map<String, String> relabelled = new HashMap<>(known.labels());
        relabelled.putAll(labels);
        return labels.isEmpty()
                ? caller
                : SimulatedCaller.imagined(known.namespace(), known.name(), relabelled, caller.source());
    }

    private static Map.Entry<String, String> header(String line) {
        int colon = line.indexOf(':');
        checkArgument(colon > 0, "--header takes 'NAME: VALUE'");
        return Map.entry(line.substring(0, colon), line.substring(colon + 1));
    }

    private @Nullable JsonNode arguments() {
        try {
            return arguments == null
                    ? null
                    : JsonMapper.shared()
                            .reader(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
                            .with(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                            .readTree(arguments);
        } catch (JacksonException e) {
            throw new IllegalArgumentException(
                    "--arguments is not JSON, or repeats a key; to try such a call, give all of it as --body", e);
        }
    }

    private @Nullable Body body() throws IOException {
        if (body == null) {
            return null;
        }
        return Body.of(
                body.startsWith("@")
                        ? Authoring.read(Path.of(body.substring(1)), policy.engine.maxBodySize.bytes())
                        : body.getBytes(UTF_8));
    }

    private ParameterException badUsage(String fault) {
        return new ParameterException(spec.commandLine(), fault);
    }
}

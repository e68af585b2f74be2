package dev.toolgate.cli;

import static com.google.common.base.Preconditions.checkArgument;

import dev.toolgate.manifest.Mark;
import dev.toolgate.manifest.Pod;
import dev.toolgate.net.Text;
import dev.toolgate.os.NativeLibraries;
import dev.toolgate.policy.state.StateKey;
import dev.toolgate.state.MarkStore;
import dev.toolgate.state.SqliteStateStore;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.databind.node.JsonNodeFactory;

@Command(
        name = "marks",
        description = "Lists the marks that calls have left on Pods, and clears them.",
        footer = {
            "",
            "It is safe beside a running gateway, which follows at once.",
            "",
            "Example:",
            "  toolgate marks clear agents/research private --state /var/lib/toolgate"
        })
@SuppressWarnings("NullAway.Init") // picocli fills in the defaults
final class MarksCommand implements Callable<Integer> {
    enum Action {
        LIST,
        CLEAR
    }

    private record Row(String podKey, Mark mark) {
        String pod() {
            return Pod.idOf(podKey).qualifiedName();
        }
    }

    @Spec
    CommandSpec spec;

    @Parameters(index = "0", arity = "0..1", paramLabel = "list|clear", description = "Default: list")
    Action action = Action.LIST;

    @Parameters(index = "1", arity = "0..1", paramLabel = "NAMESPACE/POD", description = "Default: every Pod")
    @Nullable
    String pod;

    @Parameters(index = "2", arity = "0..1", paramLabel = "MARK", description = "Default: every mark")
    @Nullable
    String name;

    @Option(
            names = "--state",
            paramLabel = "DIR",
            defaultValue = ".toolgate",
            description = "The gateway's state folder. Default: ${DEFAULT-VALUE}")
    Path state;

    @Option(
            names = "--output",
            paramLabel = "text|json",
            description = "json prints one object on each line. Default: text")
    Output output = Output.TEXT;

    @Mixin
    StoreFlags shared;

    @Override
    public Integer call() throws IOException {
        checkArgument(pod == null || pod.contains("/"), "'%s' is not NAMESPACE/POD", pod);
        try (MarkStore store = open()) {
            List<Row> rows = store.marks().entrySet().stream()
                    .flatMap(entry -> entry.getValue().stream().map(mark -> new Row(entry.getKey(), mark)))
                    .filter(row -> (pod == null || pod.equals(row.pod()))
                            && (name == null || name.equals(row.mark().name())))
                    .toList();
            PrintWriter out = spec.commandLine().getOut();
            if (action == Action.LIST) {
                rows.forEach(row -> out.println(describe(row)));
            } else {
                checkArgument(pod == null || !rows.isEmpty(), "%s has no mark%s", pod, name == null ? "" : " " + name);
                store.clear(rows.stream()
                        .map(row -> new StateKey.Mark(row.podKey(), row.mark().name()))
                        .collect(Collectors.toSet()));
                out.println(
                        output == Output.TEXT ? rows.size() + " cleared" : Output.json(Map.of("cleared", rows.size())));
            }
        }
        return 0;
    }

    private MarkStore open() throws IOException {
        if (shared.isShared()) {
            return shared.open(null);
        }
        if (!Files.isDirectory(state)) {
            throw new IOException("there is no folder " + state + "; give the --state of a gateway");
        }
        if (!Files.isWritable(state)) {
            throw new AccessDeniedException(state.toString());
        }
        NativeLibraries.chooseFolder(state);
        // A file that this command created could belong to another user than the gateway.
        return shared.open(Files.exists(state.resolve(SqliteStateStore.FILE_NAME)) ? state : null);
    }

    private String describe(Row row) {
        Mark mark = row.mark();
        return output == Output.TEXT
                ? Text.printable(
                        String.join("  ", row.pod(), mark.name(), mark.time().toString(), mark.call()))
                : Output.json(JsonNodeFactory.instance
                        .objectNode()
                        .put("pod", row.pod())
                        .put("uid", row.podKey().substring(row.pod().length() + 1))
                        .put("mark", mark.name())
                        .put("time", mark.time().toString())
                        .put("call", mark.call()));
    }
}

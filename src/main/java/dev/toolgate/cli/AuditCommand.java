package dev.toolgate.cli;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Preconditions;
import dev.toolgate.audit.webhook.Event;
import dev.toolgate.audit.webhook.EventStore;
import dev.toolgate.net.Text;
import dev.toolgate.os.NativeLibraries;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.databind.node.JsonNodeFactory;

@Command(
        name = "audit",
        description = "Lists the audit events that are not yet delivered, and resends or discards parked ones.",
        footer = {
            "",
            "Listing exits 1 if an event is parked. It is safe beside a running gateway.",
            "",
            "Example:",
            "  toolgate audit --state /var/lib/toolgate resend"
        })
@SuppressWarnings("NullAway.Init") // picocli fills in the defaults
final class AuditCommand implements Callable<Integer> {
    private static final int PAGE = 1000;

    enum Action {
        LIST,
        RESEND,
        DISCARD
    }

    @Spec
    CommandSpec spec;

    @Parameters(index = "0", arity = "0..1", paramLabel = "list|resend|discard", description = "Default: list")
    Action action = Action.LIST;

    @Parameters(
            index = "1..*",
            paramLabel = "KEY",
            description = "The events to resend or discard. Default: all parked")
    List<String> keys = new ArrayList<>();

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

    @Override
    public Integer call() throws IOException {
        Path file = state.resolve(EventStore.FILE_NAME);
        if (!Files.exists(file)) {
            throw new IOException(
                    "there is no audit store in " + state + "; give the --state of a gateway that has had audit rules");
        }
        Preconditions.checkArgument(action != Action.LIST || keys.isEmpty(), "list takes no KEY");
        NativeLibraries.chooseFolder(state);
        try (EventStore store = EventStore.open(file)) {
            return action == Action.LIST ? list(store) : change(store);
        }
    }

    private int list(EventStore store) throws IOException {
        PrintWriter out = spec.commandLine().getOut();
        long parked = 0;
        long all = 0;
        for (List<EventStore.Stored> page = store.page(0, PAGE);
                !page.isEmpty();
                page = store.page(page.get(page.size() - 1).id(), PAGE)) {
            for (EventStore.Stored stored : page) {
                out.println(describe(stored));
                all++;
                parked += stored.due() == null ? 1 : 0;
            }
        }
        if (output == Output.TEXT) {
            out.println((all - parked) + " pending, " + parked + " parked");
        }
        return parked > 0 ? 1 : 0;
    }

    /** The URL's path and the headers are left out, as they often hold a token. */
    private String describe(EventStore.Stored stored) {
        Event event = stored.event();
        String status = stored.due() == null ? "parked" : "pending";
        if (output == Output.TEXT) {
            return Text.printable(String.join(
                    "  ",
                    event.key(),
                    event.time().toString(),
                    status,
                    event.receiver(),
                    "attempts: " + stored.attempts(),
                    requireNonNullElse(stored.error(), "")));
        }
        return Output.json(JsonNodeFactory.instance
                .objectNode()
                .put("key", event.key())
                .put("time", event.time().toString())
                .put("state", status)
                .put("receiver", event.receiver())
                .put("attempts", stored.attempts())
                .put("error", stored.error())
                .put("body", event.request().body()));
    }

    private int change(EventStore store) throws IOException {
        int changed = keys.isEmpty() ? change(store, null) : 0;
        int exit = 0;
        for (String key : keys) {
            int found = change(store, key);
            changed += found;
            if (found == 0) {
                spec.commandLine().getErr().println("toolgate: no parked event has the key " + Text.printable(key));
                exit = Toolgate.BAD_INPUT;
            }
        }
        String done = action == Action.RESEND ? "queued" : "discarded";
        spec.commandLine()
                .getOut()
                .println(output == Output.TEXT ? changed + " " + done : Output.json(Map.of(done, changed)));
        return exit;
    }

    private int change(EventStore store, @Nullable String key) throws IOException {
        return action == Action.RESEND ? store.resend(key) : store.discard(key);
    }
}

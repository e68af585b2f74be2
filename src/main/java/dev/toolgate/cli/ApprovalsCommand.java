package dev.toolgate.cli;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Strings;
import com.google.common.collect.ImmutableMap;
import dev.toolgate.approval.Approval;
import dev.toolgate.approval.ApprovalStore;
import dev.toolgate.approval.SqliteApprovalStore;
import dev.toolgate.net.Text;
import dev.toolgate.os.NativeLibraries;
import dev.toolgate.source.kubernetes.ClusterApprovals;
import java.io.IOException;
import java.nio.file.AccessMode;
import java.nio.file.Path;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "approvals",
        description =
                "Lists the calls that wait for a person, and approves or denies one. token prints your token for the console.",
        footer = {
            "",
            "Exits 2 if that call is no longer waiting.",
            "",
            "Example:",
            "  toolgate approvals --state /var/lib/toolgate approve ID"
        })
@SuppressWarnings("NullAway.Init") // picocli fills in the defaults
final class ApprovalsCommand implements Callable<Integer> {
    enum Action {
        LIST,
        APPROVE,
        DENY,
        TOKEN
    }

    @Spec
    CommandSpec spec;

    @Parameters(index = "0", arity = "0..1", paramLabel = "list|approve|deny|token", description = "Default: list")
    Action action = Action.LIST;

    @Parameters(index = "1", arity = "0..1", paramLabel = "ID", description = "The call to approve or deny.")
    @Nullable
    String id;

    @Option(
            names = "--state",
            paramLabel = "DIR",
            defaultValue = ".toolgate",
            description = "The state folder of serve, run or stdio. Default: ${DEFAULT-VALUE}")
    Path state;

    @Option(names = "--kubernetes", description = "Uses a cluster's ToolApproval objects, in place of --state.")
    boolean kubernetes;

    @Option(names = "--kubeconfig", paramLabel = "FILE", description = "That cluster. Default: as kubectl")
    @Nullable
    Path kubeconfig;

    @Option(
            names = "--output",
            paramLabel = "text|json",
            description = "json prints one object on each line. Default: text")
    Output output = Output.TEXT;

    @Override
    public Integer call() throws IOException {
        boolean decides = action == Action.APPROVE || action == Action.DENY;
        checkArgument(
                decides == (id != null),
                decides ? "give the ID of one call, as list prints it" : "only approve and deny take an ID");
        checkArgument(kubernetes || kubeconfig == null, "--kubeconfig needs --kubernetes");
        if (kubernetes) {
            checkArgument(action != Action.TOKEN, "on a cluster, RBAC says who decides, and there is no token");
            try (ClusterApprovals store = ClusterApprovals.open(kubeconfig)) {
                if (id == null) {
                    list(store);
                } else {
                    decide(store, id, store.user());
                }
            }
            return 0;
        }
        // Else a folder that is another user's would seem to hold no approval.
        state.getFileSystem().provider().checkAccess(state, AccessMode.READ, AccessMode.WRITE, AccessMode.EXECUTE);
        NativeLibraries.chooseFolder(state);
        String user = System.getProperty("user.name");
        try (SqliteApprovalStore store = new SqliteApprovalStore(state)) {
            if (id != null) {
                decide(store, id, user);
            } else if (action == Action.TOKEN) {
                String token = store.newToken(user);
                print(token, Map.of("name", user, "token", token));
            } else {
                list(store);
            }
        }
        return 0;
    }

    private void list(ApprovalStore store) throws IOException {
        List<Approval> pending = store.list().stream()
                .filter(approval -> approval.standing().state() == Approval.State.PENDING)
                .toList();
        pending.forEach(approval -> print(describe(approval), approval.json()));
        if (output == Output.TEXT) {
            spec.commandLine().getOut().println(pending.size() + " pending");
        }
    }

    private static String describe(Approval approval) {
        return approval.id() + "\n"
                + line("pod", approval.namespace() + "/" + approval.pod()) + line("server", approval.server())
                + line("tool", approval.tool())
                + line("arguments", approval.arguments()) + line("also sends", approval.rest())
                + line("asked by", approval.rule())
                + line(
                        "expires",
                        approval.expires().truncatedTo(ChronoUnit.SECONDS).toString());
    }

    private static String line(String name, String text) {
        return text.isEmpty() ? "" : "  " + Strings.padEnd(name, 12, ' ') + Text.printable(text) + "\n";
    }

    private void decide(ApprovalStore store, String call, String user) throws IOException {
        Approval.State answer = action == Action.APPROVE ? Approval.State.APPROVED : Approval.State.DENIED;
        checkArgument(
                store.decide(call, answer, user),
                "no call with the id %s is waiting; it may have been decided, or have expired",
                Text.printable(call));
        print(
                Text.printable(call + " " + answer + " by " + user),
                ImmutableMap.of("id", call, "state", answer.toString(), "decidedBy", user));
    }

    private void print(String text, Object json) {
        spec.commandLine().getOut().println(output == Output.TEXT ? text : Output.json(json));
    }
}

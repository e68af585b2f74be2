package dev.toolgate.cli;

import static java.util.Objects.requireNonNullElse;

import com.google.common.io.Closer;
import dev.toolgate.audit.DecisionLog;
import dev.toolgate.audit.JournalingSink;
import dev.toolgate.cli.EngineFlags.Inspect;
import dev.toolgate.manifest.syntax.Format;
import dev.toolgate.net.Addresses;
import dev.toolgate.os.NativeLibraries;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.proxy.Gateway;
import dev.toolgate.proxy.client.GatewaySettings;
import dev.toolgate.sandbox.run.Access;
import dev.toolgate.sandbox.run.Denials;
import dev.toolgate.sandbox.run.Identity;
import dev.toolgate.sandbox.run.Sandbox;
import dev.toolgate.sandbox.run.SandboxPolicy;
import dev.toolgate.source.FileSource;
import dev.toolgate.source.InvalidPolicyException;
import dev.toolgate.state.SqliteStateStore;
import dev.toolgate.state.StateStore;
import dev.toolgate.tls.CertificateAuthority;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Inet4Address;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "run",
        description = "Runs a command in a sandbox whose only way out is the gateway. Needs Linux and bubblewrap.",
        customSynopsis = "toolgate run [--policy=PATH]... [--label=KEY=VALUE]... [OPTIONS] -- COMMAND...",
        footer = {
            "",
            "Exits with the command's code, or with 2 if it cannot be sandboxed.",
            "",
            "Example:",
            "  toolgate run --policy examples/research-agent --label app=research-agent -- python3 agent.py"
        })
@SuppressWarnings("NullAway.Init") // picocli fills in the defaults
final class RunCommand implements Callable<Integer> {
    private static final long LOG_BYTES = 256 << 20;

    /** Where {@code serve} keeps its CA's key unless told otherwise. */
    private static final Path SERVE_STATE = Path.of(".toolgate");

    @Parameters(paramLabel = "COMMAND", arity = "1..*", description = "The program to run, and its arguments.")
    List<String> command;

    @Option(names = "--label", paramLabel = "KEY=VALUE", description = "A label of the command's Pod. Repeatable.")
    Map<String, String> labels = new LinkedHashMap<>();

    @Option(
            names = "--namespace",
            paramLabel = "NAME",
            description = "The Pod's namespace. Default: the one whose policies select the labels")
    @Nullable
    String namespace;

    @Option(names = "--name", paramLabel = "NAME", description = "The Pod's name. Default: " + Identity.USUAL_NAME)
    String name = Identity.USUAL_NAME;

    @Option(
            names = "--write",
            paramLabel = "PATH",
            description =
                    "A file or folder that the command may change. All else is then read-only, and the sockets of Docker, D-Bus and ssh-agent are hidden. Repeatable.")
    List<Path> write = new ArrayList<>();

    @Option(
            names = "--allow-nested-sandbox",
            description = "Lets the command make user namespaces, as the sandboxes of Codex and Chromium do.")
    boolean allowNestedSandbox;

    @Option(
            names = "--hide",
            paramLabel = "PATH",
            description = "A file or folder to hide from the command. Repeatable.")
    List<Path> hide = new ArrayList<>();

    @Option(
            names = "--state",
            paramLabel = "DIR",
            description =
                    "Gets this run's decision log and audit store, and is hidden from the command. Default: no log")
    @Nullable
    Path state;

    @Mixin
    EngineFlags engine;

    @Mixin
    SecretFlags secrets;

    @Mixin
    OriginFlags origins;

    @Mixin
    LimitFlags limits;

    @Mixin
    ServiceFlags services;

    private CommandSpec spec;

    /** Flags after the program's name are the program's, even without {@code --}. */
    @Spec
    void setSpec(CommandSpec spec) {
        this.spec = spec;
        spec.parser().stopAtPositional(true);
    }

    @Override
    public Integer call() throws IOException, InvalidPolicyException, InterruptedException {
        // The terminal is the command's, so the gateway's log keeps to warnings.
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "warn");
        NativeLibraries.chooseFolder(state);
        Denials denials = new Denials();
        Access access = new Access(realPaths(write), allowNestedSandbox, secrets.variables());
        int code;
        try (Closer parts = Closer.create()) {
            code = run(parts, denials, access);
        } finally {
            denials.print(spec.commandLine().getErr());
        }
        access.hint(command, code).ifPresent(hint -> spec.commandLine().getErr().println("toolgate: " + hint));
        return code;
    }

    private int run(Closer parts, Denials denials, Access access)
            throws IOException, InvalidPolicyException, InterruptedException {
        engine.inspect = requireNonNullElse(engine.inspect, Inspect.ALL);
        EngineOptions options = engine.options();
        // The gateway listens only inside the sandbox, where it never dials.
        BlockedAddresses guard = new BlockedAddresses(engine.allowedDestinations, destination -> false);
        // A link is followed once, as the command could point it elsewhere.
        List<Path> paths = realPaths(engine.policy);
        FileSource source = parts.register(FileSource.open(paths, secrets.read(namespace), options, guard));
        Identity identity =
                Identity.choose(namespace, Authoring.require("--name", name, Format.NAME), labels, source.objects());
        SandboxPolicy policy = new SandboxPolicy(identity, source.objects(), options, guard);

        policy.idlePolicies()
                .forEach(idle -> Authoring.warn(idle + " selects nothing; check its selector and its namespace", spec));

        // A key that is never written cannot be read, by this sandbox or by any other.
        CertificateAuthority ca = CertificateAuthority.ephemeral("Toolgate run CA");
        DecisionLog log =
                parts.register(state == null ? DecisionLog.toStream(OutputStream.nullOutputStream()) : openLog(state));
        boolean proxyLoopback = guard.check(Addresses.parse("127.0.0.1"), 0).allowed()
                || engine.allowedDestinations.stream()
                        .anyMatch(range -> range.base() instanceof Inet4Address first && first.isLoopbackAddress());
        Sandbox sandbox = parts.register(new Sandbox(new Sandbox.Plan(
                command, paths, hidden(), ca.certificate(), origins.upstreamCas, proxyLoopback, access)));
        GatewaySettings settings = origins.settings(engine, limits, ca, null);
        Path folder = state == null ? null : state.toRealPath();
        ServiceFlags.Services started = services.start(settings, guard, folder, parts);
        started.prepareFor(policy.snapshot());
        JournalingSink recorder = parts.register(new JournalingSink(folder, log, started.webhooks(), denials));
        StateStore guards = parts.register(new SqliteStateStore(folder, InstantSource.system()));
        Gateway gateway = parts.register(
                new Gateway(settings, policy::snapshot, started.credentials(), started.callouts(), guards, recorder));
        Runnable reload = () -> {
            policy.reload(source.objects(), sandbox);
            gateway.policyChanged();
        };
        return sandbox.run(gateway, () -> source.watch(reload));
    }

    /** Runs can share a state folder, and each has a log of its own. */
    private static DecisionLog openLog(Path state) throws IOException {
        String name = "run-" + Instant.now().getEpochSecond() + "-"
                + ProcessHandle.current().pid() + ".jsonl";
        return DecisionLog.toFile(Files.createDirectories(state).toRealPath().resolve(name), LOG_BYTES);
    }

    private List<Path> hidden() throws IOException {
        List<Path> hidden = new ArrayList<>(hide);
        hidden.addAll(secrets.files());
        if (state != null) {
            hidden.add(state);
        }
        hidden.addAll(services.calloutSecrets());
        if (services.providerToken != null) {
            hidden.add(services.providerToken);
        }
        if (Files.exists(SERVE_STATE)) {
            hidden.add(SERVE_STATE);
        }
        return realPaths(hidden);
    }

    private static List<Path> realPaths(List<Path> paths) throws IOException {
        List<Path> real = new ArrayList<>();
        for (Path path : paths) {
            real.add(path.toRealPath());
        }
        return real;
    }
}

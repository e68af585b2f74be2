package dev.toolgate.cli;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Suppliers;
import com.google.common.io.Closer;
import dev.toolgate.cli.EngineFlags.Inspect;
import dev.toolgate.enforce.Enforcer;
import dev.toolgate.enforce.NameResolver;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.os.NativeLibraries;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.proxy.Gateway;
import dev.toolgate.proxy.client.GatewaySettings;
import dev.toolgate.sandbox.run.Identity;
import dev.toolgate.sandbox.run.Role;
import dev.toolgate.sandbox.run.Sandbox;
import dev.toolgate.sandbox.run.SandboxPolicy;
import dev.toolgate.sandbox.run.Signals;
import dev.toolgate.source.FileSource;
import dev.toolgate.source.InvalidPolicyException;
import dev.toolgate.stdio.ServerCommand;
import dev.toolgate.stdio.StdioFront;
import dev.toolgate.stdio.StdioName;
import dev.toolgate.tls.CertificateAuthority;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "stdio",
        description =
                "Runs a stdio MCP server, and judges each message to it. It goes in an editor's MCP configuration, in place of the server's command.",
        customSynopsis = "toolgate stdio --name=NAME [--policy=PATH]... [--label=KEY=VALUE]... [OPTIONS] -- COMMAND...",
        footer = {
            "",
            "Exits with the server's code, or with 2 if the flags or the policy are wrong.",
            "",
            "Example:",
            "  toolgate stdio --name files --policy examples/coding-agent --label app=coder -- mcp-server-filesystem ."
        })
@SuppressWarnings("NullAway.Init") // picocli fills in the defaults
final class StdioCommand implements Callable<Integer> {
    private static final int NOT_FOUND = 127;

    @Parameters(paramLabel = "COMMAND", arity = "1..*", description = "The server, and its arguments.")
    List<String> command;

    @Option(
            names = "--name",
            paramLabel = "NAME",
            required = true,
            description = "Rules know the server as https://NAME.stdio.internal/mcp.")
    String name;

    @Option(names = "--label", paramLabel = "KEY=VALUE", description = "A label of the client's Pod. Repeatable.")
    Map<String, String> labels = new LinkedHashMap<>();

    @Option(
            names = "--namespace",
            paramLabel = "NAME",
            description = "The Pod's namespace. Default: the one whose policies select the labels")
    @Nullable
    String namespace;

    @Option(
            names = "--state",
            paramLabel = "DIR",
            description =
                    "Gets a decision log, and the counts, pins, approvals and audit store that processes share. Default: no log")
    @Nullable
    Path state;

    @Option(
            names = "--confine",
            description =
                    "Runs the server as run would, with the gateway as its only way out. Needs Linux and bubblewrap.")
    boolean confine;

    @Mixin
    SandboxFlags confinement;

    @Mixin
    SecretFlags secrets;

    @Mixin
    EngineFlags engine;

    @Mixin
    OriginFlags origins;

    @Mixin
    LimitFlags limits;

    @Mixin
    ServiceFlags services;

    @Mixin
    TelemetryFlags telemetry;

    private CommandSpec spec;
    private final Supplier<CertificateAuthority> ca =
            Suppliers.memoize(() -> CertificateAuthority.ephemeral("Toolgate run CA"));
    private final Supplier<GatewaySettings> settings = Suppliers.memoize(this::settings);

    /** Flags after the program's name are the program's, even without {@code --}. */
    @Spec
    void setSpec(CommandSpec spec) {
        this.spec = spec;
        spec.parser().stopAtPositional(true);
    }

    @Override
    public Integer call() throws IOException, InvalidPolicyException, InterruptedException {
        checkArgument(confine || !confinement.anyGiven(), "--hide, --write and --allow-nested-sandbox need --confine");
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "warn");
        System.setOut(System.err); // the front writes to the descriptor itself, and nothing else may
        NativeLibraries.chooseFolder(state);
        try (Closer parts = Closer.create()) {
            return run(new ServerCommand(new StdioName(name), 1, command, Map.of(), "."), parts);
        } catch (UncheckedIOException e) {
            throw requireNonNull(e.getCause());
        }
    }

    private int run(ServerCommand server, Closer parts)
            throws IOException, InvalidPolicyException, InterruptedException {
        engine.inspect = requireNonNullElse(engine.inspect, Inspect.ALL);
        EngineOptions options = engine.options();
        BlockedAddresses guard = new BlockedAddresses(engine.allowedDestinations, destination -> false);
        List<Path> paths = confine ? SandboxFlags.realPaths(engine.policy) : engine.policy;
        FileSource source = parts.register(FileSource.open(paths, secrets.read(namespace), options, guard));
        Identity client = Identity.choose(namespace, Identity.USUAL_NAME, labels, source.objects());
        server.name().warnUnlessNamedBy(source.objects());
        Supplier<List<Manifest>> objects = () -> ServerCommand.withPods(source.objects(), List.of(server), client);
        SandboxPolicy policy = new SandboxPolicy(client, objects.get(), options, guard);
        if (confine || policy.snapshot().audits() || services.provider != null) {
            GatewaySettings unused = settings.get(); // a wrong flag shows now, and not at the first request
        }
        LocalStores stores =
                LocalStores.open(state, policy::snapshot, services, telemetry, settings, guard, record -> {}, parts);
        stores.services().prepareFor(policy.snapshot());
        StdioFront front = new StdioFront(
                server.name(),
                Identity.ADDRESS,
                stores.guards()::snapshot,
                new Enforcer(
                        NameResolver.NONE,
                        stores.services().credentials(),
                        stores.services().callouts(),
                        stores.guards(),
                        stores.approvals(),
                        limits.waitLimits()),
                stores.recorder(),
                new StdioFront.Bounds(
                        options.bodyLimits().maxBytes(), limits.streamsPerCaller, limits.bodyMemoryPerCaller.bytes()),
                StdioFront.Pipes.standard());
        try {
            if (!confine) {
                source.watch(() -> policy.reload(objects.get()));
                return runPlain(front);
            }

            Sandbox sandbox = parts.register(new Sandbox(
                    new Sandbox.Plan(
                            command,
                            paths,
                            confinement.hidden(state, secrets, services),
                            ca.get().certificate(),
                            origins.upstreamCas,
                            engine.allowsLoopback(guard),
                            confinement.access(secrets)),
                    new Confined(server.address(), front)));
            Gateway gateway = parts.register(stores.newGateway(settings.get()));
            return sandbox.run(
                    gateway,
                    () -> source.watch(() -> {
                        policy.reload(objects.get(), sandbox);
                        gateway.policyChanged();
                    }));
        } finally {
            front.finish();
        }
    }

    private int runPlain(StdioFront front) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(Redirect.INHERIT);
        builder.environment().keySet().removeIf(variable -> variable.startsWith("TOOLGATE_"));
        builder.environment().keySet().removeAll(secrets.variables());
        try (Signals signals = new Signals(true)) {
            Process process;
            try {
                process = builder.start();
            } catch (IOException e) {
                spec.commandLine().getErr().println("toolgate: " + e.getMessage());
                return NOT_FOUND;
            }
            if (signals.passTo(Optional.of(process.toHandle())).isPresent()) {
                process.toHandle().destroy();
            }
            front.connect(StdioFront.Pipes.of(process));
            return process.waitFor();
        }
    }

    private GatewaySettings settings() {
        try {
            return origins.settings(engine, limits, ca, null);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private record Confined(InetAddress address, StdioFront front) implements Role {
        @Override
        public void prepare(ProcessBuilder builder) {
            builder.redirectInput(Redirect.PIPE).redirectOutput(Redirect.PIPE);
        }

        @Override
        public void built(Process process) {
            front.connect(StdioFront.Pipes.of(process));
        }
    }
}

package dev.toolgate.cli;

import static java.util.Objects.requireNonNullElse;

import com.google.common.io.Closer;
import dev.toolgate.cli.EngineFlags.Inspect;
import dev.toolgate.manifest.syntax.Format;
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
import dev.toolgate.tls.CertificateAuthority;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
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
            names = "--state",
            paramLabel = "DIR",
            description =
                    "Gets this run's decision log, approvals and audit store, and is hidden from the command. Default: no log")
    @Nullable
    Path state;

    @Mixin
    SandboxFlags confinement;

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

    @Mixin
    TelemetryFlags telemetry;

    @Mixin
    McpConfigFlags mcp;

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
        Access access = confinement.access(secrets);
        int code;
        try (Closer parts = Closer.create()) {
            code = run(parts, denials);
        } finally {
            denials.print(spec.commandLine().getErr());
        }
        access.hint(command, code).ifPresent(hint -> spec.commandLine().getErr().println("toolgate: " + hint));
        return code;
    }

    private int run(Closer parts, Denials denials) throws IOException, InvalidPolicyException, InterruptedException {
        engine.inspect = requireNonNullElse(engine.inspect, Inspect.ALL);
        EngineOptions options = engine.options();
        // The gateway listens only inside the sandbox, where it never dials.
        BlockedAddresses guard = new BlockedAddresses(engine.allowedDestinations, destination -> false);
        // A link is followed once, as the command could point it elsewhere.
        List<Path> paths = SandboxFlags.realPaths(engine.policy);
        FileSource source = parts.register(FileSource.open(paths, secrets.read(namespace), options, guard));
        Identity identity =
                Identity.choose(namespace, Authoring.require("--name", name, Format.NAME), labels, source.objects());
        mcp.load(source.objects(), confinement, parts);
        SandboxPolicy policy = new SandboxPolicy(identity, mcp.withPods(source.objects(), identity), options, guard);

        policy.idlePolicies()
                .forEach(idle -> Authoring.warn(idle + " selects nothing; check its selector and its namespace", spec));

        // A key that is never written cannot be read, by this sandbox or by any other.
        CertificateAuthority ca = CertificateAuthority.ephemeral("Toolgate run CA");
        GatewaySettings settings = origins.settings(engine, limits, () -> ca, null);
        LocalStores stores =
                LocalStores.open(state, policy::snapshot, services, telemetry, () -> settings, guard, denials, parts);
        stores.services().prepareFor(policy.snapshot());
        Sandbox.Plan plan = new Sandbox.Plan(
                command,
                paths,
                confinement.hidden(state, secrets, services),
                ca.certificate(),
                origins.upstreamCas,
                engine.allowsLoopback(guard),
                confinement.access(secrets));
        Sandbox sandbox = parts.register(new Sandbox(plan, mcp.agentRole()));
        Gateway gateway = parts.register(stores.newGateway(settings));
        Runnable reload = () -> {
            policy.reload(mcp.withPods(source.objects(), identity), sandbox);
            gateway.policyChanged();
        };
        return sandbox.run(gateway, () -> {
            CompletableFuture.runAsync(settings.originTls()::prepare);
            source.watch(reload);
            mcp.serve(plan, gateway, options, parts);
        });
    }
}

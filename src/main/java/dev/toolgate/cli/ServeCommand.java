package dev.toolgate.cli;

import static java.util.Objects.requireNonNullElse;

import dev.toolgate.admin.AdminAccess;
import dev.toolgate.admin.Workers;
import dev.toolgate.audit.DecisionLog;
import dev.toolgate.audit.chain.Signer;
import dev.toolgate.cli.Converters.Size;
import dev.toolgate.os.LockFile;
import dev.toolgate.os.SignalHandlers;
import dev.toolgate.source.InvalidPolicyException;
import dev.toolgate.tls.CertificateAuthority;
import dev.toolgate.tls.WatchedFiles;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "serve",
        description = "Runs the gateway.",
        footer = {
            "",
            "Each flag has an environment variable: --admin-listen is TOOLGATE_ADMIN_LISTEN.",
            "",
            "Example:",
            "  toolgate serve --policy examples/research-agent",
            "  toolgate serve --kubernetes --kubeconfig ~/.kube/config --no-status"
        })
@SuppressWarnings("NullAway.Init") // picocli fills in the defaults
final class ServeCommand implements Callable<Integer> {
    @Option(
            names = "--listen",
            paramLabel = "ADDR:PORT",
            defaultValue = "127.0.0.1:3128",
            description = "The forward proxy. Default: ${DEFAULT-VALUE}")
    InetSocketAddress listen;

    @Option(
            names = "--transparent-listen",
            paramLabel = "ADDR:PORT",
            description = "Takes connections that nftables redirects; [::]:PORT takes IPv4 and IPv6. Repeatable.")
    List<InetSocketAddress> transparentListen = new ArrayList<>();

    @Option(
            names = "--admin-listen",
            paramLabel = "ADDR:PORT",
            defaultValue = "127.0.0.1:9128",
            description = "/healthz, /readyz, /metrics and the console. Default: ${DEFAULT-VALUE}")
    InetSocketAddress adminListen;

    @Option(
            names = "--admin-token-file",
            paramLabel = "FILE",
            description = "Holds a bearer token that /metrics and the console then need.")
    @Nullable
    Path adminToken;

    @Option(
            names = "--state",
            paramLabel = "DIR",
            defaultValue = ".toolgate",
            description =
                    "Holds ca.pem, the CA's key, the decision log, its key and journal, and the audit store. Default: ${DEFAULT-VALUE}")
    Path state;

    @Option(
            names = "--ca-cert",
            paramLabel = "FILE",
            description = "Your own CA's certificate, in PEM, with --ca-key. Both are read again when they change.")
    @Nullable
    Path caCertificate;

    @Option(names = "--ca-key", paramLabel = "FILE", description = "Your own CA's key, in PEM.")
    @Nullable
    Path caKey;

    @Option(
            names = "--decision-log",
            paramLabel = "FILE",
            description = "Where decisions go, or - for standard output. Default: decisions.jsonl in --state")
    @Nullable
    Path decisionLog;

    @Option(
            names = "--decision-log-size",
            paramLabel = "SIZE",
            defaultValue = "256MiB",
            description = "The most that the decision log's files take together. Default: ${DEFAULT-VALUE}")
    Size decisionLogSize;

    @Option(
            names = "--drain-timeout",
            paramLabel = "TIME",
            defaultValue = "25s",
            description = "How long SIGTERM waits for requests under way. Default: ${DEFAULT-VALUE}")
    Duration drainTimeout;

    @Mixin
    EngineFlags engine;

    @Mixin
    SecretFlags secrets;

    @Mixin
    ClusterFlags cluster;

    @Mixin
    ReplicaFlags replica;

    @Mixin
    StoreFlags store;

    @Mixin
    NodeFlags node;

    @Mixin
    ExtProcFlags extProc;

    @Mixin
    OriginFlags origins;

    @Mixin
    LimitFlags limits;

    @Mixin
    ServiceFlags services;

    @Mixin
    TelemetryFlags telemetry;

    @Override
    public Integer call()
            throws IOException, InvalidPolicyException, InterruptedException, ReflectiveOperationException {
        Workers.countUncaughtErrors();
        // The handlers come first, so that a signal during the start waits for it rather than ending the process.
        CompletableFuture<Server> started = new CompletableFuture<>();
        SignalHandlers.install("HUP", () -> started.thenAccept(Server::reload));
        Runtime.getRuntime()
                .addShutdownHook(new Thread(() -> started.orTimeout(drainTimeout.toMillis(), TimeUnit.MILLISECONDS)
                        .thenAccept(this::stop)
                        .exceptionally(neverStarted -> null)
                        .join()));
        try {
            started.complete(Server.start(this));
        } finally {
            started.cancel(false);
        }
        Thread.currentThread().join();
        return 0;
    }

    private void stop(Server server) {
        server.drain(drainTimeout);
        server.close();
        // Being asked to stop, and stopping, is a success; the JVM would report the signal.
        Runtime.getRuntime().halt(0);
    }

    WatchedFiles<CertificateAuthority> openCa() throws IOException {
        if (caCertificate != null && caKey != null) {
            return CertificateAuthority.load(caCertificate, caKey).follow(caCertificate, caKey);
        }
        if (caCertificate != null || caKey != null) {
            throw new IllegalArgumentException("--ca-cert and --ca-key go together");
        }
        // Of gateways that start together, one makes the CA. It writes ca.pem last, and a whole CA may be read-only.
        try (LockFile turn =
                Files.exists(state.resolve("ca.pem")) ? null : LockFile.acquire(state.resolve("state.lock"))) {
            return CertificateAuthority.openOrCreate(state).follow(state);
        }
    }

    AdminAccess adminAccess() throws IOException {
        return adminToken == null ? AdminAccess.OPEN : AdminAccess.byTokenIn(adminToken);
    }

    DecisionLog openLog(Signer signer) throws IOException {
        Path file = requireNonNullElse(decisionLog, state.resolve("decisions.jsonl"));
        return file.toString().equals("-")
                ? DecisionLog.toStream(new FileOutputStream(FileDescriptor.out), signer)
                : DecisionLog.toFile(file, decisionLogSize.bytes(), signer);
    }
}

package dev.toolgate.cli;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.io.Closer;
import dev.toolgate.admin.AdminAccess;
import dev.toolgate.admin.AdminServer;
import dev.toolgate.admin.Metrics;
import dev.toolgate.admin.console.Console;
import dev.toolgate.admin.console.ConsoleAccess;
import dev.toolgate.admission.AdmissionServer;
import dev.toolgate.approval.ApprovalStore;
import dev.toolgate.approval.Approvals;
import dev.toolgate.approval.SqliteApprovalStore;
import dev.toolgate.audit.DecisionLog;
import dev.toolgate.audit.JournalingSink;
import dev.toolgate.demo.Demo;
import dev.toolgate.extproc.ExtProcServer;
import dev.toolgate.net.Authority;
import dev.toolgate.node.NodeAddresses;
import dev.toolgate.node.NodeAgent;
import dev.toolgate.node.NodeSettings;
import dev.toolgate.os.NativeLibraries;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.proxy.Gateway;
import dev.toolgate.proxy.OwnListeners;
import dev.toolgate.proxy.client.GatewaySettings;
import dev.toolgate.proxy.client.NodeHooks;
import dev.toolgate.sandbox.lockdown.NodePorts;
import dev.toolgate.source.FileSource;
import dev.toolgate.source.InvalidPolicyException;
import dev.toolgate.source.MarkedSource;
import dev.toolgate.source.PolicyHealth;
import dev.toolgate.source.PolicySource;
import dev.toolgate.source.kubernetes.ClusterSource;
import dev.toolgate.state.MarkStore;
import dev.toolgate.state.Marks;
import dev.toolgate.telemetry.Telemetry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The parts of {@code toolgate serve}, started and joined. */
public final class Server implements Demo.Running {
    private static final Logger LOG = LoggerFactory.getLogger(Server.class);

    private final Closer parts;
    private final @Nullable Telemetry telemetry;
    private final PolicySource source;
    private final @Nullable NodeAgent node;
    private final Authorities authorities;
    private final Gateway gateway;
    private final @Nullable ExtProcServer extProc;
    private final AdminServer admin;
    private final DecisionLog log;
    private final Takeover takeover;
    private final AtomicBoolean ready;
    private final InetSocketAddress proxyAddress;
    private final InetSocketAddress adminAddress;
    private volatile boolean draining;

    private Server(ServeCommand flags, Closer parts) throws IOException, InvalidPolicyException {
        this.parts = parts;
        NativeLibraries.chooseFolder(flags.state);

        // It stops last, so that it can send what the others say as they stop.
        telemetry = flags.telemetry.start(parts);
        OwnListeners listeners = new OwnListeners();
        NodeAddresses nodeAddresses = new NodeAddresses();
        BlockedAddresses guard =
                new BlockedAddresses(flags.engine.allowedDestinations, listeners::include, nodeAddresses);
        checkArgument(
                flags.secrets.given.isEmpty() || !flags.cluster.isChosen(),
                "--secret goes with --policy; on a cluster, use a Secret");
        NodeSettings nodeSettings = flags.node.settings(flags);
        source = parts.register(
                flags.cluster.isChosen()
                        ? flags.cluster.follow(
                                flags.engine.options(flags.node.clusterDomain()),
                                guard,
                                flags.replica.status(flags.services, nodeSettings != null, flags.store.isShared()))
                        : FileSource.open(
                                flags.engine.policy, flags.secrets.read(null), flags.engine.options(), guard));
        MarkStore guards = parts.register(flags.store.open(flags.state));
        Marks marks = parts.register(new Marks(guards, source::snapshot));
        PolicySource marked = new MarkedSource(source, marks::snapshot);
        NodeAgent agent =
                nodeSettings == null ? null : parts.register(new NodeAgent(nodeSettings, marked, nodeAddresses));
        node = agent;
        authorities = parts.register(new Authorities(flags));
        GatewaySettings settings = flags.origins.settings(
                flags.engine,
                flags.limits,
                authorities::signer,
                agent == null ? null : new NodeHooks(authorities.forPods(flags.origins.upstreamCas), agent::tag));
        ServiceFlags.Services services = flags.services.start(() -> settings, guard, flags.state, parts);
        log = parts.register(flags.openLog(flags.services.signer(flags.state, source::snapshot, services, telemetry)));
        Metrics metrics = metrics(services, flags.cluster.isChosen());
        AdminAccess access = flags.adminAccess();
        SqliteApprovalStore inFolder = parts.register(new SqliteApprovalStore(flags.state));
        ApprovalStore approvals =
                source instanceof ClusterSource cluster && !flags.replica.noStatus ? cluster.approvals() : inFolder;
        Console console = new Console(
                marked,
                new ConsoleAccess(flags.adminListen.getAddress(), access.needsToken()),
                approvals instanceof SqliteApprovalStore local ? local : null);

        ready = new AtomicBoolean();
        takeover = parts.register(new Takeover(flags.state, flags.listen.getPort()));
        admin = parts.register(AdminServer.start(
                flags.adminListen, takeover.isOffered(), this::whyNotReady, metrics, access, console));
        adminAddress = listeners.add(admin.address());
        JournalingSink recorder =
                parts.register(new JournalingSink(flags.state, log, services.webhooks(), metrics.andThen(console)));

        gateway = parts.register(new Gateway(
                settings,
                agent == null ? marks::snapshot : agent::snapshot,
                services.credentials(),
                services.callouts(),
                marks,
                parts.register(new Approvals(approvals)),
                telemetry == null ? recorder : telemetry.tracing(recorder)));
        marks.onChange(gateway::applyPolicy);
        metrics.workers().watch("event_loops", gateway::isAlive);
        metrics.watch(Map.of(
                "audit", services.webhooks().health(), "guards", guards.health(), "approvals", inFolder.health()));
        if (takeover.isOffered()) {
            gateway.sharePorts();
        }
        services.prepareFor(source.snapshot());
        Duration callerWait = flags.replica.callerWait(flags.cluster);
        if (nodeSettings == null || agent == null) {
            proxyAddress = listeners.add(gateway.listen(flags.listen, callerWait));
        } else {
            NodePorts ports = nodeSettings.ports();
            for (InetAddress address : ports.addresses()) {
                listeners.add(gateway.capture(new InetSocketAddress(address, ports.capture()), callerWait));
                listeners.add(gateway.answerDns(new InetSocketAddress(address, ports.dns())));
            }
            proxyAddress = new InetSocketAddress(ports.addresses().get(0), ports.capture());
            marks.syncMarks(); // or the first rules would free the marked Pods
            agent.start(gateway::addressesOf, gateway::policyChanged);
            marks.onChange(agent::applyPolicy);
        }
        AdmissionServer admission = parts.register(flags.node.startAdmission(authorities::signer));
        if (admission != null) {
            listeners.add(admission.address());
        }
        for (InetSocketAddress address : flags.transparentListen) {
            LOG.info("capturing on {}", Authority.of(listeners.add(gateway.capture(address, callerWait))));
        }
        extProc = parts.register(flags.extProc.start(gateway, callerWait));
        if (extProc != null) {
            LOG.info("ext_proc on {}", Authority.of(listeners.add(extProc.address())));
            marks.onChange(extProc::policyChanged);
        }
        if (source.isReady()) {
            announce(flags);
        } else {
            LOG.info(
                    "proxy on {}, admin on {}; refusing traffic until the cluster has been read",
                    Authority.of(proxyAddress),
                    Authority.of(adminAddress));
        }
        source.watch(() -> {
            if (agent != null) {
                agent.policyChanged();
            }
            gateway.policyChanged();
            services.prepareFor(source.snapshot());
            announce(flags);
        });
        CompletableFuture.runAsync(settings.originTls()::prepare);
    }

    private Metrics metrics(ServiceFlags.Services services, boolean onCluster) {
        Metrics metrics = new Metrics(source::health, log::lost);
        metrics.watch(services.webhooks().counts());
        authorities.reportTo(metrics);
        if (telemetry != null) {
            telemetry.reportTo(metrics);
        }
        metrics.counter(
                "toolgate_decision_log_rotated_total",
                "Lines that rotation has removed from the log.",
                log::rotatedAway);
        metrics.workers().watch("decision_log", log::isAlive);
        metrics.workers().watch("audit", services.webhooks()::isAlive);
        metrics.workers().watch("outbound", services.outbound()::isAlive);
        if (onCluster && source instanceof ClusterSource cluster) {
            metrics.gauge(
                    "toolgate_snapshot_age_seconds",
                    "Time since the policy in force was known to be the cluster's.",
                    () -> cluster.age().toSeconds());
            metrics.gauge(
                    "toolgate_status_leader",
                    "1 on the replica that writes the status.",
                    () -> cluster.leads() ? 1 : 0);
        }

        if (node != null) {
            metrics.gauge("toolgate_held_pods", "Pods that this node's rules hold.", node::heldPods);
        }
        return metrics;
    }

    private Optional<String> whyNotReady() {
        if (draining || !ready.get()) {
            return Optional.of(draining ? "draining" : source.whyNotReady().orElse("starting"));
        }
        return source.whyNotReady().or(() -> node == null ? Optional.empty() : node.whyNotReady());
    }

    /** Tells Envoy's front of a policy, and says that the gateway is ready, the first time it is. */
    private void announce(ServeCommand flags) {
        if (extProc != null) {
            extProc.policyChanged();
        }
        if (ready.getAndSet(true)) {
            return;
        }
        takeover.accept();
        PolicyHealth health = source.health();
        LOG.info(
                "ready: proxy on {}, admin on {}; policies: {}, Pods: {}",
                Authority.of(proxyAddress),
                Authority.of(adminAddress),
                health.inForce(),
                health.pods());
        if (health.pods() == 0 && !flags.engine.allowUnknownCallers) {
            LOG.warn("the policy has no Pod, so every caller is unknown and is refused");
        }
    }

    /** Starts in this process, with the arguments that follow {@code serve}. */
    public static Server start(List<String> arguments) throws IOException, InvalidPolicyException {
        return start(arguments, Map.of());
    }

    /** As {@link #start(List)}, with those {@code OTEL_*} variables. */
    public static Server start(List<String> arguments, Map<String, String> environment)
            throws IOException, InvalidPolicyException {
        ServeCommand flags = new ServeCommand();
        Toolgate.commandLine(flags).parseArgs(arguments.toArray(String[]::new));
        flags.telemetry.environment = environment;
        return start(flags);
    }

    static Server start(ServeCommand flags) throws IOException, InvalidPolicyException {
        Closer parts = Closer.create();
        try {
            return new Server(flags, parts);
        } catch (IOException | InvalidPolicyException | RuntimeException e) {
            parts.close();
            throw e;
        }
    }

    @Override
    public InetSocketAddress proxyAddress() {
        return proxyAddress;
    }

    @Override
    public InetSocketAddress adminAddress() {
        return adminAddress;
    }

    /** Null without {@code --ext-proc-listen}. */
    public @Nullable InetSocketAddress extProcAddress() {
        return extProc == null ? null : extProc.address();
    }

    /** What SIGHUP does. */
    public void reload() {
        LOG.info("reloading");
        log.reopen();
        authorities.reload();
        source.reload();
    }

    /** Turns {@code /readyz} off, offers the ports to the next gateway, and lets what is under way finish. */
    public void drain(Duration patience) {
        draining = true;
        long deadline = System.nanoTime() + patience.toNanos();
        if (extProc != null) {
            extProc.stopListening();
        }
        gateway.sharePorts();
        admin.sharePort();
        boolean offered = takeover.offer(() -> {
            LOG.info("another gateway has taken over");
            admin.stopListening();
            gateway.stopListening();
        });
        if (!offered) {
            gateway.stopListening();
        }
        LOG.info("draining");
        gateway.drain(patience);
        if (extProc != null) {
            extProc.drain(deadline);
        }
    }

    /** The parts stop in the reverse of their start, so the log outlives the last decision. */
    @Override
    public void close() {
        try {
            parts.close();
        } catch (IOException e) {
            LOG.error("could not stop cleanly", e);
        }
    }
}

package dev.toolgate.cli;

import com.google.common.io.Closer;
import dev.toolgate.admin.AdminServer;
import dev.toolgate.admin.Metrics;
import dev.toolgate.audit.DecisionLog;
import dev.toolgate.demo.Demo;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.DestinationGuard;
import dev.toolgate.policy.PolicyHealth;
import dev.toolgate.proxy.Gateway;
import dev.toolgate.proxy.GatewaySettings;
import dev.toolgate.proxy.OwnListeners;
import dev.toolgate.source.FileSource;
import dev.toolgate.source.InvalidPolicyException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The parts of {@code toolgate serve}, started and joined. */
public final class Server implements Demo.Running {
    private static final Logger LOG = LoggerFactory.getLogger(Server.class);

    private final Closer parts;
    private final Gateway gateway;
    private final AtomicBoolean ready;
    private final InetSocketAddress proxyAddress;
    private final InetSocketAddress adminAddress;

    private Server(ServeCommand flags, Closer parts) throws IOException, InvalidPolicyException {
        this.parts = parts;
        OwnListeners listeners = new OwnListeners();
        DestinationGuard guard = new DestinationGuard(flags.engine.allowedDestinations, listeners::include);
        FileSource source = parts.register(FileSource.open(flags.engine.policy, flags.engine.options(), guard));
        GatewaySettings settings = flags.origins.settings(flags.engine, flags.limits, flags.openCa());
        DecisionLog log = parts.register(flags.openLog());
        ServiceFlags.Services services = flags.services.start(settings, guard, flags.state, parts);
        Metrics metrics = new Metrics(source::health, log::lost);
        metrics.watch(services.webhooks().counts());

        ready = new AtomicBoolean();
        adminAddress = listeners.add(parts.register(AdminServer.start(flags.adminListen, ready::get, metrics))
                .address());
        gateway = parts.register(new Gateway(
                settings,
                source::snapshot,
                services.credentials(),
                metrics.andThen(log).andThen(services.webhooks())));
        services.prepareFor(source.snapshot());
        source.watch(() -> {
            gateway.policyChanged();
            services.prepareFor(source.snapshot());
        });
        proxyAddress = listeners.add(gateway.listen(flags.listen));
        for (InetSocketAddress address : flags.transparentListen) {
            LOG.info("capturing on {}", Authority.of(listeners.add(gateway.capture(address))));
        }
        ready.set(true);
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
        ServeCommand flags = new ServeCommand();
        Toolgate.commandLine(flags).parseArgs(arguments.toArray(String[]::new));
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

    public InetSocketAddress adminAddress() {
        return adminAddress;
    }

    /** Turns {@code /readyz} off, and lets what is under way finish. */
    public void drain(Duration patience) {
        ready.set(false);
        LOG.info("draining");
        gateway.drain(patience);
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

package dev.toolgate.node;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.toolgate.net.Host;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.sandbox.lockdown.NodeRuleset;
import dev.toolgate.sandbox.lockdown.PodLink;
import dev.toolgate.source.PolicySource;
import dev.toolgate.source.kubernetes.NodeApi;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the node's nftables rules in step with its enrolled Pods and their policies. The rules outlive it. */
public final class NodeAgent implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(NodeAgent.class);
    private static final Duration HEARTBEAT = Duration.ofSeconds(1);
    private static final Duration REVIEW = Duration.ofSeconds(2);

    private static final Duration VERIFY = Duration.ofSeconds(5);

    private final NodeSettings settings;
    private final PolicySource source;
    private final NodeAddresses ownAddresses;
    private final NodeApi api;
    private final CniCache cni;
    private final LocalPods pods;
    private final RuleLoader rules;
    private final WatchService cniChanges;
    private final Semaphore changes = new Semaphore(0);
    private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(
            3,
            new ThreadFactoryBuilder()
                    .setNameFormat("toolgate-node-%d")
                    .setDaemon(true)
                    .build());

    private final Queue<CountDownLatch> awaitingRules = new ConcurrentLinkedQueue<>();
    private volatile Set<String> namespaces = Set.of();
    private volatile @Nullable String whyNotReady = "the node's rules have not been loaded yet";
    private long nextVerify = System.nanoTime();

    public NodeAgent(NodeSettings settings, PolicySource source, NodeAddresses ownAddresses) throws IOException {
        this.settings = settings;
        this.source = source;
        this.ownAddresses = ownAddresses;
        ownAddresses.refresh();
        cni = new CniCache(settings.cniResults(), Path.of("/sys/class/net"));
        rules = new RuleLoader(new Nft(settings.scratch()));
        pods = new LocalPods(source::snapshot);
        cniChanges = settings.cniResults().getFileSystem().newWatchService();
        settings.cniResults()
                .register(
                        cniChanges,
                        StandardWatchEventKinds.ENTRY_CREATE,
                        StandardWatchEventKinds.ENTRY_MODIFY,
                        StandardWatchEventKinds.ENTRY_DELETE);
        api = new NodeApi(settings.kubeconfig());
    }

    /** The policy in force on this node. */
    public Snapshot snapshot() {
        return pods.snapshot();
    }

    /** The socket priority for a connection that is opened for that caller. */
    public int tag(InetAddress caller, InetAddress target) {
        return pods.tag(caller, target);
    }

    public Optional<String> whyNotReady() {
        return Optional.ofNullable(whyNotReady);
    }

    public int heldPods() {
        return pods.links().size();
    }

    /** Call it once the listeners are open. {@code onChange} runs when the held Pods have changed. */
    public void start(Function<Host, CompletableFuture<List<InetAddress>>> resolver, Runnable onChange) {
        Supplier<Optional<Set<String>>> enrolled = api.watchEnrolled(this::policyChanged);
        PeerNames names = new PeerNames(resolver);
        PodWarnings warnings = new PodWarnings(api, settings.name());
        threads.execute(() -> follow(enrolled, names, onChange));
        threads.execute(this::watchCni);
        threads.scheduleWithFixedDelay(
                () -> review(warnings), REVIEW.toMillis(), REVIEW.toMillis(), TimeUnit.MILLISECONDS);
    }

    public void policyChanged() {
        changes.release();
    }

    /** As {@link #policyChanged}, but waits until the rules have been written. */
    public void applyPolicy() {
        CountDownLatch written = new CountDownLatch(1);
        awaitingRules.add(written);
        policyChanged();
        if (!Uninterruptibles.awaitUninterruptibly(written, VERIFY)) {
            LOG.warn("the node's rules do not follow a change of marks yet");
        }
    }

    private void follow(Supplier<Optional<Set<String>>> enrolled, PeerNames names, Runnable onChange) {
        try {
            while (true) {
                changes.tryAcquire(HEARTBEAT.toMillis(), TimeUnit.MILLISECONDS);
                changes.drainPermits();
                List<CountDownLatch> served = List.copyOf(awaitingRules);
                // Until both are known, the rules of the last run are better than any that could be written.
                Optional<Set<String>> known = enrolled.get();
                if (known.isPresent() && source.isReady()) {
                    sync(known.get(), names, onChange);
                }
                awaitingRules.removeAll(served);
                served.forEach(CountDownLatch::countDown);
            }
        } catch (InterruptedException closed) {
            whyNotReady = "the gateway is stopping";
        }
    }

    private void sync(Set<String> enrolled, PeerNames names, Runnable onChange) {
        try {
            namespaces = enrolled;
            if (pods.update(cni.links(enrolled))) {
                ownAddresses.refresh();
                onChange.run();
            }
            if (System.nanoTime() - nextVerify > 0) {
                nextVerify = System.nanoTime() + VERIFY.toNanos();
                ownAddresses.refresh();
                rules.verify();
            }
            rules.load(salt -> NodeRuleset.of(snapshot(), pods.links(), settings.ports(), names::addresses, salt));
            whyNotReady = null;
        } catch (IOException | RuntimeException e) {
            String why = "cannot load the node's rules: " + e.getMessage();
            if (!why.equals(whyNotReady) && !threads.isShutdown()) {
                LOG.error("{}", why);
            }
            // The first failure may only mean that someone has removed the rules.
            if (whyNotReady == null) {
                policyChanged();
            }
            whyNotReady = why;
        }
    }

    private void watchCni() {
        try {
            while (true) {
                WatchKey key = cniChanges.take();
                key.pollEvents();
                key.reset();
                policyChanged();
            }
        } catch (InterruptedException | ClosedWatchServiceException closed) {
            // The gateway is stopping.
        }
    }

    private void review(PodWarnings warnings) {
        try {
            if (whyNotReady == null) {
                warnings.review(
                        namespaces, pods.links().stream().map(PodLink::uid).collect(Collectors.toSet()), cni::knows);
            }
        } catch (IOException | RuntimeException e) {
            LOG.warn("cannot record an Event: {}", e.getMessage());
        }
    }

    /** Leaves the held Pods with no way out, or on an uninstall, frees them. */
    @Override
    public void close() throws IOException {
        threads.shutdownNow();
        if (!Uninterruptibles.awaitTerminationUninterruptibly(threads, Duration.ofSeconds(2))) {
            LOG.warn("stopping without waiting for a request to the API server");
        }
        try (api;
                cniChanges) {
            rules.stop();
            if (api.isBeingUninstalled()) {
                rules.removeAll();
                LOG.info("uninstalled: the node's rules are removed");
            }
        }
    }
}

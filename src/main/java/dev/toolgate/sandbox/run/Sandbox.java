package dev.toolgate.sandbox.run;

import static java.util.Objects.requireNonNull;

import com.google.common.io.Closer;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.toolgate.proxy.Gateway;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one command in a sandbox, and cleans up after it. */
public final class Sandbox implements Closeable {
    /** What to do once a sandbox is built, before its command starts. */
    public interface WhenReady {
        void run() throws IOException;
    }

    /**
     * What to run, and what it may not see.
     *
     * @param policy real paths
     * @param hidden real paths that the command must not see, besides the policy
     * @param proxyLoopback whether this machine's loopback may be reached
     */
    public record Plan(
            List<String> command,
            List<Path> policy,
            List<Path> hidden,
            X509Certificate ca,
            List<Path> upstreamCas,
            boolean proxyLoopback,
            Access access) {
        public Plan showing(Path path) {
            return new Plan(
                    command,
                    policy,
                    hidden.stream().filter(one -> !one.equals(path)).toList(),
                    ca,
                    upstreamCas,
                    proxyLoopback,
                    access);
        }

        public Plan withCommand(List<String> other) {
            return new Plan(other, policy, hidden, ca, upstreamCas, proxyLoopback, access);
        }

        /** Differs from an earlier result once a nested sandbox has moved a hidden path. No other sandbox can move one. */
        public List<Object> placement() throws IOException {
            return access.nestedSandboxes() ? HiddenPaths.fileKeys(HiddenPaths.of(policy, hidden)) : List.of();
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(Sandbox.class);

    private final Plan plan;
    private final Role role;
    private final Closer parts = Closer.create();
    private volatile @Nullable ProcessHandle init;
    private volatile @Nullable String breach;
    private volatile @Nullable TrackedFiles tracked;

    public Sandbox(Plan plan, Role role) throws IOException {
        Bubblewrap.check(plan.command());
        this.plan = plan;
        this.role = role;
    }

    /**
     * Runs the command to its end on this thread, which the sandbox does not outlive, and returns its exit code.
     */
    public int run(Gateway gateway, WhenReady whenReady) throws IOException, InterruptedException {
        Signals signals = parts.register(new Signals(role.isMain()));
        Path folder = Files.createTempDirectory(role.temporaryFolder(), "toolgate-run-")
                .toRealPath();
        parts.register(() -> MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE));
        List<Object> policyFiles = HiddenPaths.fileKeys(plan.policy());
        Process process;
        try (Handover handover = new Handover(folder.resolve("handover"))) {
            Launch launch = parts.register(new Launch(plan, role, folder, signals.shielded(), handover));
            tracked = launch.tracked();
            process = launch.start(gateway);
            Optional<ProcessHandle> first = process.children().findFirst();
            init = first.orElseThrow(() -> new IOException("the sandbox ended before the command started"));
            OptionalInt interrupted =
                    signals.passTo(first.flatMap(one -> one.children().findFirst()));
            if (interrupted.isPresent()) {
                kill();
                return interrupted.getAsInt();
            }
            whenReady.run();
        }
        int code = process.waitFor();
        // Also end any process that the command left running.
        kill();
        if (breach != null) {
            throw new IOException("stopped the command, and did not load the changed policy: " + breach);
        }
        if (couldMovePolicy() && !policyFiles.equals(HiddenPaths.fileKeys(plan.policy()))) {
            throw new IOException("the policy was replaced while the command ran; check it before you use it again");
        }
        return code;
    }

    /** A mount keeps a path from being renamed only in its own namespace, which a nested sandbox can leave. */
    private boolean couldMovePolicy() throws IOException {
        return plan.access().nestedSandboxes()
                && HiddenPaths.of(plan.policy(), List.of()).stream().anyMatch(plan.access()::mayWrite);
    }

    /** Whether a change to the policy's files can only have come from outside. If they are uncovered, the command is killed. */
    boolean mayReload() {
        try {
            if (!stillHidesPolicy()) {
                return false;
            }
            if (couldMovePolicy()) {
                LOG.warn(
                        "not loading the changed policy, which a nested sandbox could have replaced; start again, or keep the policy outside --write");
                return false;
            }
            requireNonNull(tracked).refresh();
            return true;
        } catch (IOException | RuntimeException e) {
            breach = String.valueOf(e.getMessage());
            kill();
            return false;
        }
    }

    /**
     * Whether the policy is still out of the command's reach: false once the command has ended. A mount is lost when
     * someone outside replaces what it covers, and a new link can lead anywhere.
     */
    private boolean stillHidesPolicy() throws IOException {
        ProcessHandle first = init;
        if (first == null || !first.isAlive()) {
            return false;
        }
        Path inside = Path.of("/proc", Long.toString(first.pid()), "root");
        for (Path path : HiddenPaths.of(plan.policy(), List.of())) {
            Path seen = Path.of(inside + path.toString());
            // A path is hidden if, in the sandbox, it does not exist or is a different file.
            if (!Files.exists(path) || (!Files.notExists(seen) && Files.isSameFile(seen, path))) {
                throw new IOException(path + " was replaced, removed or newly linked, so it is no longer hidden");
            }
        }
        return true;
    }

    /** Kills the sandbox's process 1, and the kernel then ends every process in its PID namespace. */
    private void kill() {
        Optional.ofNullable(init).ifPresent(ProcessHandle::destroyForcibly);
    }

    @Override
    public void close() throws IOException {
        parts.close();
    }
}

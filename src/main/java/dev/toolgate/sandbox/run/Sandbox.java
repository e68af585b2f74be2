package dev.toolgate.sandbox.run;

import com.google.common.io.Closer;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.toolgate.proxy.Gateway;
import dev.toolgate.tls.Trust;
import io.netty.channel.ServerChannel;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Runs one command in a sandbox, and cleans up after it. */
public final class Sandbox implements Closeable {
    /**
     * What to run, and what it may not see.
     *
     * @param policy real paths
     * @param hidden real paths that the command must not see, besides the policy
     * @param proxyLoopback whether localhost means this machine's, through the gateway, or the sandbox's own
     */
    public record Plan(
            List<String> command,
            List<Path> policy,
            List<Path> hidden,
            X509Certificate ca,
            List<Path> upstreamCas,
            boolean proxyLoopback) {}

    private final Plan plan;
    private final Closer parts = Closer.create();
    private volatile @Nullable ProcessHandle init;
    private volatile @Nullable String breach;

    public Sandbox(Plan plan) throws IOException {
        Bubblewrap.check(plan.command());
        this.plan = plan;
    }

    /**
     * Runs the command to its end on this thread, which the sandbox does not outlive, and returns its exit code.
     *
     * @param whenReady runs once the sandbox is built, before the command starts
     */
    public int run(Gateway gateway, Runnable whenReady) throws IOException, InterruptedException {
        Signals signals = parts.register(new Signals());
        Path folder = Files.createTempDirectory("toolgate-run-").toRealPath();
        parts.register(() -> MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE));
        Process process;
        try (Handover handover = new Handover(folder.resolve("handover"))) {
            process = start(folder, signals, handover);
            ServerChannel listener = handover.receive(process);
            if (listener == null) {
                throw new IOException("the sandbox could not be built, for the reason above, so the command did not "
                        + "run. " + Bubblewrap.REQUIREMENTS);
            }
            gateway.adopt(listener, Identity.ADDRESS);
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
        return code;
    }

    private Process start(Path folder, Signals signals, Handover handover) throws IOException {
        ClientSettings settings =
                new ClientSettings(folder.resolve("ca.pem"), folder.resolve("ca.jks"), plan.proxyLoopback());
        Trust.export(plan.ca(), plan.upstreamCas(), settings.bundle(), settings.trustStore());
        Path filter = Files.write(
                folder.resolve("seccomp"),
                SyscallFilter.of(System.getProperty("os.arch")).compile());
        ProcessBuilder builder = new ProcessBuilder(Bubblewrap.commandLine(
                mounts(folder), filter, signals.shielded(), handover.insideCommand(), plan.command()));
        settings.applyTo(builder.environment());
        Process process = builder.inheritIO().start();
        parts.register(process::destroyForcibly);
        return process;
    }

    private Mounts mounts(Path folder) throws IOException {
        List<Path> readOnly = new ArrayList<>(Handover.code());
        readOnly.add(folder);
        List<Path> others = new ArrayList<>(plan.hidden());
        others.addAll(protectJvmFiles());
        List<Path> hidden = HiddenPaths.of(plan.policy(), others);
        Path here = Path.of("").toRealPath();
        for (Path path : hidden) {
            if (here.startsWith(path)) {
                throw new IOException(path + " is hidden from the command, but holds the current folder; keep the "
                        + "policy and the state in folders of their own");
            }
            if (readOnly.stream().anyMatch(needed -> needed.startsWith(path))) {
                throw new IOException(path + " cannot be hidden: it holds files that start the sandbox");
            }
        }
        return new Mounts(readOnly, hidden);
    }

    /**
     * Returns the JVM's files that must be hidden from the command. HotSpot keeps two in /tmp, whatever java.io.tmpdir
     * says: the performance counters, which include this process's arguments, and the attach socket. A folder is
     * created at the socket's path so that the socket cannot be opened.
     */
    private List<Path> protectJvmFiles() throws IOException {
        Path tmp = Path.of("/tmp").toRealPath();
        Path attach = tmp.resolve(".java_pid" + ProcessHandle.current().pid());
        Files.deleteIfExists(attach);
        Files.createDirectory(attach);
        parts.register(() -> Files.deleteIfExists(attach));
        Path counters = tmp.resolve("hsperfdata_" + System.getProperty("user.name"));
        return Files.isDirectory(counters) ? List.of(attach, counters) : List.of(attach);
    }

    /**
     * Whether the policy is still out of the command's reach; if it is not, the command is killed. A mount is lost when
     * someone outside replaces what it covers, and a new link can lead anywhere.
     */
    boolean stillHidesPolicy() {
        ProcessHandle first = init;
        if (first == null || !first.isAlive()) {
            return false;
        }
        Path inside = Path.of("/proc", Long.toString(first.pid()), "root");
        try {
            for (Path path : HiddenPaths.of(plan.policy(), List.of())) {
                Path seen = Path.of(inside + path.toString());
                // A path is hidden if, in the sandbox, it does not exist or is a different file.
                if (!Files.exists(path) || (!Files.notExists(seen) && Files.isSameFile(seen, path))) {
                    throw new IOException(path + " was replaced, removed or newly linked, so it is no longer hidden");
                }
            }
            return true;
        } catch (IOException | RuntimeException e) {
            breach = String.valueOf(e.getMessage());
            kill();
            return false;
        }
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

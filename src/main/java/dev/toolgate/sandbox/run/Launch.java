package dev.toolgate.sandbox.run;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import com.google.common.io.Closer;
import dev.toolgate.net.Text;
import dev.toolgate.proxy.Gateway;
import dev.toolgate.tls.Trust;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Builds one sandbox, with capture if this machine can do that, up to the moment before its command starts. */
final class Launch implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Launch.class);

    private final Sandbox.Plan plan;
    private final Role role;
    private final Programs programs;
    private final String shielded;
    private final Handover handover;
    private final Closer parts = Closer.create();
    private final Capture capture;
    private final ClientSettings settings;
    private final Path filter;
    private final TrackedFiles tracked;
    private final Mounts mounts;

    /** @param folder a new one, for the sandbox's files */
    Launch(Sandbox.Plan plan, Role role, Path folder, String shielded, Handover handover) throws IOException {
        this.plan = plan;
        this.role = role;
        programs = role.isMain() ? Programs.ON_PATH : Programs.PROTECTED;
        this.shielded = shielded;
        this.handover = handover;
        Access access = plan.access();
        Path scratch = Files.createDirectory(folder.resolve("tmp"));
        capture = parts.register(new Capture(folder, programs, plan.proxyLoopback()));
        settings = new ClientSettings(
                Files.createFile(folder.resolve("ca.pem")),
                Files.createFile(folder.resolve("ca.jks")),
                access.mayWrite(Path.of(System.getenv().getOrDefault("TMPDIR", "/tmp"))) ? null : scratch,
                plan.proxyLoopback());
        filter = Files.write(
                folder.resolve("seccomp"),
                SyscallFilter.of(System.getProperty("os.arch")).compile());
        List<Path> readOnly = new ArrayList<>(Handover.code());
        readOnly.add(folder);
        tracked = new TrackedFiles(folder, programs, HiddenPaths.of(plan.policy(), plan.hidden()), plan.hidden());
        List<Path> hidden = hidden(readOnly);
        Map<Path, Path> substitutes = Substitutes.write(
                folder.resolve("files"),
                settings,
                role.isMain() ? Substitutes.prefixes(plan.command()) : Substitutes.systemPrefixes(),
                programs,
                hidden);
        mounts = new Mounts(access, readOnly, scratch, substitutes, hidden, tracked.roots(), role.runFolder());
    }

    TrackedFiles tracked() {
        return tracked;
    }

    /** Returns once the gateway serves the sandbox's sockets.  */
    Process start(Gateway gateway) throws IOException, InterruptedException {
        protectAttachSocket();
        Optional<String> whyNot = capture.missingProgram();
        Process process = spawn(whyNot.isEmpty());
        // Nothing reads these before the command starts, so they are written while the sandbox is being built.
        Trust.export(plan.ca(), plan.upstreamCas(), settings.bundle(), settings.trustStore());
        boolean built = handover.receive(process);
        if (!built && whyNot.isEmpty()) {
            whyNot = capture.failure();
            if (whyNot.isPresent()) {
                process = spawn(false);
                built = handover.receive(process);
            }
        }
        if (!built) {
            throw new IOException("the sandbox could not be built, for the reason above, so the command did not "
                    + "run. " + Bubblewrap.REQUIREMENTS);
        }
        handover.giveTo(gateway, role.address(), whyNot.isEmpty() && plan.proxyLoopback());
        if (whyNot.isEmpty()) {
            capture.follow(process);
        } else {
            LOG.warn(
                    "cannot capture connections, so a program that ignores the proxy settings is cut off: {}",
                    Text.printable(whyNot.get()));
        }
        role.built(process);
        return process;
    }

    private Process spawn(boolean captured) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(Bubblewrap.commandLine(
                plan,
                mounts,
                filter,
                shielded,
                captured ? capture.commandLine() : List.of(),
                handover.insideCommand(mounts.scratch())));
        builder.environment().keySet().removeAll(plan.access().withheld());
        settings.applyTo(builder.environment(), captured);
        role.prepare(builder.inheritIO());
        Process process = builder.start();
        // Process.destroyForcibly would also close pipes that are still to be read.
        parts.register(process.toHandle()::destroyForcibly);
        return process;
    }

    private List<Path> hidden(List<Path> readOnly) throws IOException {
        Path here = Path.of("").toRealPath();
        List<Path> writable = plan.access().writable();
        List<Path> others = new ArrayList<>(plan.hidden());
        others.addAll(jvmFiles());
        others.addAll(HostSockets.resolvers());
        if (plan.access().limitsWrites()) {
            others.addAll(HostSockets.all(
                    System.getenv(),
                    Stream.of(List.of(here), readOnly, writable, plan.policy())
                            .flatMap(List::stream)
                            .toList()));
        }
        List<Path> hidden = HiddenPaths.of(plan.policy(), others);
        for (Path path : hidden) {
            if (here.startsWith(path)) {
                throw new IOException(path + " is hidden from the command, but holds the current folder; keep the "
                        + "policy and the state in folders of their own");
            }
            if (readOnly.stream().anyMatch(needed -> needed.startsWith(path))) {
                throw new IOException(path + " cannot be hidden: it holds files that start the sandbox");
            }
            if (writable.stream().anyMatch(wanted -> wanted.startsWith(path))) {
                throw new IOException(path + " is hidden from the command, so --write cannot name it or a path in it");
            }
        }
        return hidden;
    }

    /**
     * HotSpot keeps two files in /tmp, whatever java.io.tmpdir says: the performance counters, which include this
     * process's arguments, and the attach socket.
     */
    private static List<Path> jvmFiles() throws IOException {
        Path counters = attachSocket().resolveSibling("hsperfdata_" + System.getProperty("user.name"));
        return Files.isDirectory(counters) ? List.of(attachSocket(), counters) : List.of(attachSocket());
    }

    private static Path attachSocket() throws IOException {
        return Path.of("/tmp")
                .toRealPath()
                .resolve(".java_pid" + ProcessHandle.current().pid());
    }

    /** A folder at the socket's path keeps it from being opened. All the sandboxes of this process share it. */
    private static synchronized void protectAttachSocket() throws IOException {
        Path attach = attachSocket();
        if (!Files.isDirectory(attach, NOFOLLOW_LINKS)) {
            Files.deleteIfExists(attach);
            Files.createDirectory(attach);
        }
        attach.toFile().deleteOnExit();
    }

    @Override
    public void close() throws IOException {
        parts.close();
    }
}

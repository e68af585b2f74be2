package dev.toolgate.stdio;

import com.google.common.collect.Maps;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.toolgate.proxy.Gateway;
import dev.toolgate.sandbox.run.Programs;
import dev.toolgate.sandbox.run.Role;
import dev.toolgate.sandbox.run.Sandbox;
import java.io.Closeable;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts the servers of an agent, each process in a sandbox of its own. */
final class ServerSandboxes implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(ServerSandboxes.class);
    private static final String CARRIER = "TOOLGATE_SERVER_ENV_";

    /** Enters the folder $1, and runs the rest with the variables that the carriers hold. */
    private static final String ENTER =
            "set=(); for v in ${!" + CARRIER + "@}; do set+=(\"${!v}\"); unset \"$v\"; done; "
                    + "cd -- \"$1\" && exec env -- \"${set[@]}\" \"$BASH\" --norc -pc 'exec -- \"$@\"' toolgate \"${@:2}\"";

    private final Sandbox.Plan agent;
    private final Gateway gateway;
    private final Path folder;
    private final List<Object> placement;
    private final Map<Thread, CompletableFuture<Process>> running = new ConcurrentHashMap<>();

    /** @param folder one that is hidden from the agent, whose command has not started yet */
    ServerSandboxes(Sandbox.Plan agent, Gateway gateway, Path folder) throws IOException {
        this.agent = agent;
        this.gateway = gateway;
        this.folder = folder;
        placement = agent.placement();
    }

    /** The process, as soon as its sandbox is built. */
    CompletableFuture<Process> start(ServerCommand server) {
        CompletableFuture<Process> process = new CompletableFuture<>();
        // A sandbox does not outlive the thread that starts it.
        Thread thread = Daemons.named("toolgate-server").newThread(() -> run(server, process));
        running.put(thread, process);
        thread.start();
        return process;
    }

    private void run(ServerCommand server, CompletableFuture<Process> process) {
        List<String> command = new ArrayList<>(List.of("bash", "--norc", "-pc", ENTER, "toolgate", server.folder()));
        command.addAll(server.command());
        try (Sandbox sandbox = new Sandbox(agent.showing(folder).withCommand(command), new Server(server, process))) {
            checkPlacement();
            sandbox.run(gateway, () -> {});
        } catch (IOException | InterruptedException | RuntimeException e) {
            if (!process.isDone() || running.containsKey(Thread.currentThread())) {
                LOG.warn("the stdio server {} did not start: {}", server.name().text(), e.getMessage());
            }
            process.completeExceptionally(e);
        } finally {
            running.remove(Thread.currentThread());
        }
    }

    /** A new sandbox hides by path, so it would show a file that the agent has moved. */
    private void checkPlacement() throws IOException {
        if (!placement.equals(agent.placement())) {
            throw new IOException("a hidden path was moved or replaced, so a new sandbox could not hide it");
        }
    }

    /** Gives servers whose input has ended a moment to finish, and kills the rest. */
    @Override
    public void close() {
        long deadline = System.nanoTime() + Session.GRACE.toNanos();
        Map<Thread, CompletableFuture<Process>> left = Map.copyOf(running);
        running.clear();
        left.forEach((thread, process) -> {
            Uninterruptibles.joinUninterruptibly(thread, Duration.ofNanos(deadline - System.nanoTime()));
            Future<?> unused = process.thenAccept(started -> started.toHandle().destroyForcibly());
        });
        left.keySet().forEach(thread -> Uninterruptibles.joinUninterruptibly(thread, Session.GRACE));
    }

    private final class Server implements Role {
        private final ServerCommand server;
        private final CompletableFuture<Process> process;

        Server(ServerCommand server, CompletableFuture<Process> process) {
            this.server = server;
            this.process = process;
        }

        @Override
        public InetAddress address() {
            return server.address();
        }

        @Override
        public boolean isMain() {
            return false;
        }

        @Override
        public Path temporaryFolder() {
            return folder;
        }

        /** What could steer the programs outside travels in carrier variables, and takes effect only inside. */
        @Override
        public void prepare(ProcessBuilder builder) {
            Map<String, String> outside = builder.environment();

            Map<String, String> inside =
                    new HashMap<>(Maps.filterKeys(outside, name -> name.equals("PATH") || name.startsWith("LD_")));
            outside.keySet().removeAll(inside.keySet());
            outside.put("PATH", Programs.PROTECTED.searchPath());
            inside.putAll(server.environment());
            inside.forEach((name, value) -> outside.put(CARRIER + outside.size(), name + "=" + value));
            // Java would look the first program up in this process's own PATH.
            List<String> command = new ArrayList<>(List.of("/usr/bin/env"));
            command.addAll(builder.command());
            builder.command(command).redirectInput(Redirect.PIPE).redirectOutput(Redirect.PIPE);
        }

        @Override
        public void built(Process started) throws IOException {
            checkPlacement();
            process.complete(started);
        }
    }
}

package dev.toolgate.sandbox.lockdown;

import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A network namespace that lasts as long as the test. It has no name and no link to the machine's own, and needs no root. */
final class Namespace {
    /** Holds a namespace open until the test's JVM lets go of its input. */
    private static final List<String> HOLD = List.of("sh", "-c", "echo pid $$; exec cat");

    private static final Map<String, String> ENVIRONMENT = Map.of("PATH", System.getenv("PATH") + ":/usr/sbin:/sbin");

    private final Stage stage;
    private final String pid;

    private Namespace(Stage stage, Program holder) throws Exception {
        this.stage = stage;
        this.pid = holder.awaitLine("pid");
        // With no search for duplicates, IPv6 addresses work at once.
        run("ip link set lo up; echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad");
    }

    static Namespace create(Stage stage) throws Exception {
        List<String> unshare = List.of("unshare", "--user", "--map-root-user", "--net");
        return new Namespace(stage, Program.start(stage, ENVIRONMENT, joined(unshare, HOLD)));
    }

    /** A new namespace, whose {@code eth0} is linked to that interface of this one. */
    Namespace neighbour(String device) throws Exception {
        Namespace other = new Namespace(stage, start(joined(List.of("unshare", "--net"), HOLD)));
        run("ip link add name %1$s type veth peer name eth0 netns %2$s; ip link set %1$s up"
                .formatted(device, other.pid));
        other.run("ip link set eth0 up");
        return other;
    }

    Program start(List<String> command) throws IOException {
        List<String> enter = List.of("nsenter", "--target", pid, "--user", "--net", "--preserve-credentials");
        return Program.start(stage, ENVIRONMENT, joined(enter, command));
    }

    /** Starts a class of this build, with variables written {@code NAME=VALUE}. */
    Program java(Class<?> main, List<String> arguments, String... variables) throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String classPath = System.getProperty("java.class.path");
        List<String> jvm = List.of(java, "-XX:TieredStopAtLevel=1", "-cp", classPath, main.getName());
        return start(joined(joined(List.of("env"), List.of(variables)), joined(jvm, arguments)));
    }

    /** Runs a script as the namespace's root. Every command must succeed. */
    List<String> run(String script) throws Exception {
        return start(List.of("bash", "-ec", script)).succeeds();
    }

    /** Runs a script that is expected to be hindered. */
    int attempt(String script) throws Exception {
        return start(List.of("bash", "-c", script)).exitCode();
    }

    void load(String ruleset) throws Exception {
        Path file = Files.writeString(Files.createTempFile(stage.folder(), "rules", ".nft"), ruleset);
        start(List.of("nft", "-f", file.toString())).succeeds();
    }

    private static List<String> joined(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}

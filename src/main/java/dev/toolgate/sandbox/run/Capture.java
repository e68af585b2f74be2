package dev.toolgate.sandbox.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Joiner;
import com.google.common.collect.ImmutableMap;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A network in which every TCP connection and lookup is redirected to the gateway's sockets. It has only loopback, so its
 * rules give programs a way to the gateway, and removing them would give no way out. The network belongs to a user
 * namespace outside the sandbox's own, so the command cannot change it.
 */
final class Capture implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Capture.class);
    private static final long POLL_MILLIS = 200;
    private static final int SIGNALLED = 128;
    private static final Map<String, String> PACKAGES =
            ImmutableMap.of("nft", "nftables", "ip", "iproute2", "unshare", "util-linux", "nsenter", "util-linux");

    /** The sandbox's own address, without which the C library takes the machine for offline. */
    static final String ADDRESS = "192.0.0.8";

    static final String RESOLV_CONF = "nameserver " + Handover.HOST + "\nsearch .\n";

    private static final String RULES = """
            table inet toolgate {
              chain capture {
                type nat hook output priority -100;
                meta l4proto { tcp, udp } th dport 53 redirect to :%d
                ip daddr { 127.0.0.0/8, %s } accept
                ip6 daddr ::1 accept
                meta l4proto tcp redirect to :%d
              }
            }
            """.formatted(Handover.DNS_PORT, ADDRESS, Handover.CAPTURE_PORT);

    /** Only prerouting can ask whether the sandbox has a listener of its own, and only tproxy can redirect there. */
    private static final String LOOPBACK_RULES = """
            table ip toolgate {
              set machine { type inet_service; }
              chain loopback {
                type filter hook prerouting priority -150;
                socket transparent 0 accept
                ip daddr 127.0.0.0/8 tcp dport @machine tcp flags & (syn | ack) == syn tproxy to %s:%d
              }
            }
            """.formatted(Handover.HOST, Handover.CAPTURE_PORT);

    /** Keeps the standard error of the steps in the file $1. */
    private static final String QUIETLY = "exec \"${@:2}\" 4>&2 2>\"$1\"";

    /** The routes lead all addresses to loopback. A kernel may lack IPv6. */
    private static final String SET_UP = """
            "$1" -f - <<<"$2" || exit
            "$3" -batch - <<<'link set lo up
              address add %1$s/32 dev lo
              route add local default dev lo src %1$s table main' || exit
            "$3" -6 route add local default dev lo table main
            : >"$4" && exec "${@:5}" 2>&4 4>&-
            """.formatted(ADDRESS);

    private final Programs programs;
    private final Path errors;
    private final Path done;
    private final boolean sharesLoopback;
    private final ScheduledExecutorService follower =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("toolgate-ports", true));
    private Set<Integer> ports = Set.of();

    /** @param sharesLoopback whether a loopback port that the sandbox does not use leads to this machine's */
    Capture(Path folder, Programs programs, boolean sharesLoopback) {
        this.programs = programs;
        errors = folder.resolve("capture.log");
        done = folder.resolve("captured");
        this.sharesLoopback = sharesLoopback;
    }

    Optional<String> missingProgram() {
        return PACKAGES.keySet().stream()
                .filter(program -> programs.find(program).isEmpty())
                .findFirst()
                .map(program -> program + " is not on PATH; install the package " + PACKAGES.get(program));
    }

    /** The start of a command line, which makes the network and execs the rest in it. */
    List<String> commandLine() throws IOException {
        String rules = RULES;
        if (sharesLoopback) {
            ports = listeningPorts();
            rules += LOOPBACK_RULES + listing(ports);
        }
        List<String> line = new ArrayList<>(Bubblewrap.shell(QUIETLY));
        Collections.addAll(line, errors.toString(), path("unshare"), "--map-root-user", "--net");
        line.addAll(Bubblewrap.shell(SET_UP));
        Collections.addAll(line, path("nft"), rules, path("ip"), done.toString());
        return line;
    }

    /** Why the network could not be made, once its command line has ended. */
    Optional<String> failure() throws IOException {
        return Files.exists(done)
                ? Optional.empty()
                : Optional.of(new String(Files.readAllBytes(errors), UTF_8)
                        .lines()
                        .findFirst()
                        .orElse("its rules did not load"));
    }

    /** Keeps the rules in step with this machine's listeners, so that a port that nobody has is still refused. */
    void follow(Process inNetwork) throws IOException {
        if (sharesLoopback) {
            // Looked up before the command starts, which could put programs of its own on PATH.
            List<String> nft = List.of(
                    path("nsenter"),
                    "--target=" + inNetwork.pid(),
                    "--user",
                    "--net",
                    "--preserve-credentials",
                    path("nft"));
            Future<?> unused = follower.scheduleWithFixedDelay(
                    () -> update(inNetwork, nft), POLL_MILLIS, POLL_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    private void update(Process inNetwork, List<String> nftInside) {
        try {
            Set<Integer> now = listeningPorts();
            if (!now.equals(ports) && inNetwork.isAlive()) {
                List<String> line = new ArrayList<>(nftInside);
                line.add(listing(now));
                Process nft = new ProcessBuilder(line).redirectErrorStream(true).start();
                String said = new String(nft.getInputStream().readAllBytes(), UTF_8);
                int code = nft.waitFor();
                if (code > SIGNALLED) {
                    return; // Ctrl-C reaches it too; the next round tries again
                }
                ports = now;
                if (code != 0 && !inNetwork.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
                    throw new IOException(said.strip());
                }
            }
        } catch (IOException e) {
            if (!follower.isShutdown()) {
                LOG.warn(
                        "the command may not reach servers that have just started on this machine: {}", e.getMessage());
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private String path(String program) throws IOException {
        return programs.require(program, requireNonNull(PACKAGES.get(program))).toString();
    }

    private static String listing(Set<Integer> ports) {
        return "flush set ip toolgate machine\n"
                + (ports.isEmpty()
                        ? ""
                        : "add element ip toolgate machine { " + Joiner.on(',').join(ports) + " }\n");
    }

    private static Set<Integer> listeningPorts() throws IOException {
        Pattern listener = Pattern.compile(" *\\d+: \\w+:(\\w+) \\w+:\\w+ 0A ");
        Set<Integer> ports = new TreeSet<>();
        for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
            if (Files.exists(table)) {
                // After its heading, a table lists the listeners first.
                try (Stream<String> lines = Files.lines(table)) {
                    lines.skip(1)
                            .map(listener::matcher)
                            .takeWhile(Matcher::lookingAt)
                            .forEach(line -> ports.add(Integer.parseInt(line.group(1), 16)));
                }
            }
        }
        return ports;
    }

    @Override
    public void close() {
        follower.shutdownNow();
    }
}

package dev.toolgate.load;

import com.google.common.base.Splitter;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Starts the origin and the contenders on loopback. Every contender gets core 0; all else runs on core 1. */
final class BenchSetup implements Closeable {
    private static final Path TEMPLATES = Path.of("src/test/bench");

    final Path folder = Files.createTempDirectory("toolgate-bench");
    private final Map<String, Integer> ports = new HashMap<>();
    private final List<ChildProcess> processes = new ArrayList<>();

    BenchSetup() throws IOException {
        try (Stream<Path> templates = Files.list(TEMPLATES)) {
            for (Path template : templates.toList()) {
                Files.writeString(folder.resolve(template.getFileName()), fill(Files.readString(template)));
            }
        }
        ChildProcess.run(
                folder.resolve("openssl.out"),
                words("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mcp.example.com"
                        + " -addext subjectAltName=DNS:mcp.example.com,DNS:relay.example.com,DNS:guarded.example.com,DNS:searched.example.com"
                        + " -keyout cert.pem.key -out cert.pem"));
        start(1, "origin", nginx("origin.conf"));
    }

    Contender startPeer(String name) throws IOException {
        List<String> command = switch (name) {
            case "haproxy" -> words("haproxy -db -f haproxy.cfg");
            case "haproxy+log" -> loggingHaproxy();
            case "envoy" -> envoy("envoy.yaml");
            case "nginx" -> nginx("nginx.conf");
            case "mitmproxy" ->
                words("mitmdump -q --listen-host=127.0.0.1 --listen-port=" + port(name)
                        + " -s addon.py --set confdir=mitmproxy"
                        + " --set connection_strategy=lazy --set ssl_verify_upstream_trusted_ca=cert.pem");
            default -> throw new IllegalArgumentException("no contender is called " + name);
        };
        boolean forward = name.equals("mitmproxy");
        return new Contender(name, start(0, name, command), port(name), port(forward ? name : name + "Relay"), forward);
    }

    /** A second start under the same name finds the state of the first. */
    Contender startGateway(String name, Path launcher, String... flags) throws IOException {
        Path home = folder.resolve(name);
        if (!Files.exists(home)) {
            GatewayProcess.prepare(home, Files.readString(folder.resolve("cert.pem")));
        }
        GatewayProcess gateway = new GatewayProcess(
                home,
                onCore(0, List.of(launcher.toAbsolutePath().toString())),
                Map.of(),
                Stream.concat(
                                Stream.of(
                                        "--policy=" + folder.resolve("policy.yaml"),
                                        "--resolve=relay.example.com=127.0.0.1",
                                        "--resolve=guarded.example.com=127.0.0.1",
                                        "--resolve=searched.example.com=127.0.0.1"),
                                Stream.of(flags))
                        .toArray(String[]::new));
        processes.add(gateway);
        return new Contender(name, gateway, gateway.proxyPort, gateway.proxyPort, true);
    }

    /** An Envoy of its own, so that its CPU time is not that of the one that runs alone. */
    Contender startEnvoyAsking(String name, Path launcher) throws IOException {
        ChildProcess gateway = startGateway(name, launcher, "--ext-proc-listen=127.0.0.1:" + port("extProc"))
                .process();
        String filter = Files.readString(folder.resolve("ext-proc.yaml")).indent(18);
        Files.writeString(
                folder.resolve("asking.yaml"),
                Files.readString(folder.resolve("envoy.yaml"))
                        .replace("port_value: " + port("envoy") + "}", "port_value: " + port(name) + "}")
                        .replace("http_filters:\n", "http_filters:\n" + filter));
        return new Contender(name, start(0, name, envoy("asking.yaml")), port(name), 0, false, gateway);
    }

    /** The same configuration on other ports, with a line for each request on standard output, which is a file. */
    private List<String> loggingHaproxy() throws IOException {
        Files.writeString(
                folder.resolve("logging.cfg"),
                Files.readString(folder.resolve("haproxy.cfg"))
                        .replace(":" + port("haproxy") + " ", ":" + port("haproxy+log") + " ")
                        .replace(":" + port("haproxyRelay") + "\n", ":" + port("haproxy+logRelay") + "\n")
                        .replace("  mode http\n", "  mode http\n  log stdout format raw local0\n  option httplog\n"));
        return words("haproxy -db -f logging.cfg");
    }

    /** The flag that adds the guard. */
    String guard() {
        return "--policy=" + folder.resolve("guard.yaml");
    }

    private static List<String> envoy(String configuration) {
        return List.of(
                Program.installed("envoy"),
                "--disable-hot-restart",
                "--concurrency",
                "1",
                "-l",
                "error",
                "-c",
                configuration);
    }

    int port(String name) {
        while (!ports.containsKey(name)) {
            try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                if (!ports.containsValue(free.getLocalPort())) {
                    ports.put(name, free.getLocalPort());
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return ports.get(name);
    }

    /** How many requests the origin has had, this one included. */
    long originRequests() throws IOException {
        return ChildProcess.number("requests\\s+\\d+ \\d+ (\\d+)", Client.get(port("status"), "/"));
    }

    static List<String> onCore(int core, List<String> command) {
        return Stream.concat(Stream.of("taskset", "-c", "" + core), command.stream())
                .toList();
    }

    private List<String> nginx(String configuration) {
        return List.of(
                "nginx",
                "-p",
                "" + folder,
                "-e",
                "stderr",
                "-c",
                configuration,
                "-g",
                "daemon off; master_process off;");
    }

    private static List<String> words(String command) {
        return Splitter.on(' ').splitToList(command);
    }

    private ChildProcess start(int core, String name, List<String> command) throws IOException {
        ChildProcess process = new ChildProcess(folder.resolve(name + ".out"), onCore(core, command), Map.of());
        processes.add(process);
        process.awaitReady(() -> {
            new Socket(Stage.LOOPBACK, port(name)).close();
            return true;
        });
        return process;
    }

    /** In a template, {@code @name@} is a free port, and {@code @REPLY@} the origin's reply. */
    private String fill(String template) {
        return Pattern.compile("@(\\w+)@")
                .matcher(template)
                .replaceAll(name -> name.group(1).equals("REPLY") ? Workload.REPLY : "" + port(name.group(1)));
    }

    @Override
    public void close() throws IOException {
        processes.forEach(ChildProcess::close);
        MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
    }
}

package dev.toolgate.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.google.common.base.Preconditions;
import com.google.common.base.Splitter;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Starts the origin and the contenders on loopback. Every contender gets core 0; all else runs on core 1. */
final class Arena implements Closeable {
    private static final Path TEMPLATES = Path.of("src/test/bench");

    private final Path folder = Files.createTempDirectory("toolgate-bench");
    private final Map<String, Integer> ports = new HashMap<>();
    private final List<Process> processes = new ArrayList<>();
    private final String toolgate;

    Arena(String toolgate) throws IOException, InterruptedException {
        this.toolgate = toolgate;
        try (Stream<Path> templates = Files.list(TEMPLATES)) {
            for (Path template : templates.toList()) {
                Files.writeString(folder.resolve(template.getFileName()), fill(Files.readString(template)));
            }
        }
        Process openssl = start(
                1,
                "openssl",
                List.of(
                        "openssl",
                        "req",
                        "-x509",
                        "-newkey",
                        "ec",
                        "-pkeyopt",
                        "ec_paramgen_curve:P-256",
                        "-nodes",
                        "-subj",
                        "/CN=mcp.example.com",
                        "-addext",
                        "subjectAltName=DNS:mcp.example.com,DNS:relay.example.com",
                        "-keyout",
                        "cert.pem.key",
                        "-out",
                        "cert.pem"));
        Preconditions.checkState(openssl.waitFor() == 0, "openssl failed");
        awaitPort(start(1, "origin", nginx("origin.conf")), "origin");
    }

    Contender start(String name) throws IOException {
        Process process = start(
                0,
                name,
                switch (name) {
                    case "toolgate" -> serve("state");
                    case "haproxy" -> List.of("haproxy", "-db", "-f", "haproxy.cfg");
                    case "nginx" -> nginx("nginx.conf");
                    case "mitmproxy" ->
                        List.of(
                                "mitmdump",
                                "-q",
                                "--listen-host=127.0.0.1",
                                "--listen-port=" + port(name),
                                "-s",
                                "addon.py",
                                "--set",
                                "confdir=mitmproxy",
                                "--set",
                                "connection_strategy=lazy",
                                "--set",
                                "ssl_verify_upstream_trusted_ca=cert.pem");
                    default -> throw new IllegalArgumentException("no contender is called " + name);
                });
        awaitPort(process, name);
        boolean forward = name.equals("toolgate") || name.equals("mitmproxy");
        return new Contender(
                name, process, port(name), port(forward ? name : name + "Relay"), forward, !name.equals("nginx"));
    }

    List<String> serve(String state) {
        return List.of(
                toolgate,
                "serve",
                "--policy=" + folder.resolve("policy.yaml"),
                "--state=" + folder.resolve(state),
                "--listen=127.0.0.1:" + port("toolgate"),
                "--admin-listen=127.0.0.1:" + port("admin"),
                "--upstream-ca=" + folder.resolve("cert.pem"),
                "--allow-destination=127.0.0.1",
                "--resolve=mcp.example.com=127.0.0.1",
                "--resolve=relay.example.com=127.0.0.1");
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
        return Long.parseLong(Splitter.on(' ')
                .omitEmptyStrings()
                .splitToList(get("status", "/").lines().toList().get(2))
                .get(2));
    }

    String get(String port, String path) throws IOException {
        try (InputStream in =
                URI.create("http://127.0.0.1:" + port(port) + path).toURL().openStream()) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    private List<String> nginx(String configuration) {
        return List.of(
                "nginx",
                "-p",
                folder.toString(),
                "-e",
                "stderr",
                "-c",
                configuration,
                "-g",
                "daemon off; master_process off;");
    }

    private Process start(int core, String name, List<String> command) throws IOException {
        Process process = new ProcessBuilder(Stream.concat(Stream.of("taskset", "-c", "" + core), command.stream())
                        .toList())
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve(name + ".out").toFile())
                .start();
        processes.add(process);
        return process;
    }

    private void awaitPort(Process process, String name) {
        await().atMost(Duration.ofMinutes(2))
                .ignoreExceptionsInstanceOf(ConnectException.class)
                .until(() -> {
                    Preconditions.checkState(
                            process.isAlive(), "%s stopped: %s", name, Files.readString(folder.resolve(name + ".out")));
                    new Socket(InetAddress.getLoopbackAddress(), port(name)).close();
                    return true;
                });
    }

    /** In a template, {@code @name@} is a free port, and {@code @REPLY@} the origin's reply. */
    private String fill(String template) {
        return Pattern.compile("@(\\w+)@")
                .matcher(template)
                .replaceAll(name -> name.group(1).equals("REPLY") ? Scenario.REPLY : "" + port(name.group(1)));
    }

    @Override
    public void close() throws IOException {
        processes.forEach(process -> process.destroyForcibly().onExit().join());
        MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
    }
}

package dev.toolgate.measure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** {@code toolgate serve} as a process of its own, and what Linux and the JVM can tell about it. */
final class GatewayProcess implements AutoCloseable {
    /** The heap is touched at the start, so that any growth in resident memory is growth outside it. */
    private static final String MEMORY = "-Xms256m -Xmx256m -XX:MaxDirectMemorySize=256m -XX:+AlwaysPreTouch";

    private static final Pattern READY = Pattern.compile("ready: proxy on \\S+:(\\d+), admin on \\S+:(\\d+);");

    final InetSocketAddress proxy;
    private final int adminPort;
    private final Path log;
    private final Process process;

    GatewayProcess(Path folder, String javaOptions) throws IOException {
        this(folder, javaOptions, List.of("--policy=" + folder.resolve("policy")));
    }

    /** @param source the flags that say where the policy comes from */
    GatewayProcess(Path folder, String javaOptions, List<String> source) throws IOException {
        log = folder.resolve("gateway.log");
        ProcessBuilder command = new ProcessBuilder(
                        "./toolgate",
                        "serve",
                        "--listen=127.0.0.1:0",
                        "--admin-listen=127.0.0.1:0",
                        "--state=" + folder.resolve("state"),
                        "--upstream-ca=" + folder.resolve("origin-ca.pem"),
                        "--allow-destination=127.0.0.1",
                        "--resolve=" + Stage.MCP + "=127.0.0.1",
                        "--resolve=" + Stage.OTHER + "=127.0.0.1")
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        command.command().addAll(source);
        command.environment().put("TOOLGATE_JAVA_OPTS", MEMORY + " " + javaOptions);
        process = command.start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        await().atMost(Duration.ofMinutes(2))
                .until(() -> !process.isAlive()
                        || READY.matcher(Files.readString(log)).find());
        Matcher ready = READY.matcher(Files.readString(log));
        if (!ready.find()) {
            throw new IOException("the gateway did not start: " + Files.readString(log));
        }
        proxy = new InetSocketAddress(Stage.LOOPBACK, Integer.parseInt(ready.group(1)));
        adminPort = Integer.parseInt(ready.group(2));
    }

    long residentMib() throws IOException {
        return number("VmRSS:\\s+(\\d+)", Files.readString(proc("status"))) / 1024;
    }

    long peakResidentMib() throws IOException {
        return number("VmHWM:\\s+(\\d+)", Files.readString(proc("status"))) / 1024;
    }

    long openFiles() throws IOException {
        try (Stream<Path> files = Files.list(proc("fd"))) {
            return files.count();
        }
    }

    /** Collects the garbage, and weighs the rest. The list of it stays beside the log. */
    long liveHeapMib() throws IOException {
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        Process histogram = new ProcessBuilder(jcmd, Long.toString(process.pid()), "GC.class_histogram").start();
        String text = new String(histogram.getInputStream().readAllBytes(), UTF_8);
        Files.writeString(log.resolveSibling("heap.txt"), text);
        return number("Total\\s+\\d+\\s+(\\d+)", text) / Payload.MIB;
    }

    /** How many decisions have had each reason. */
    Map<String, Long> reasons() throws IOException {
        try (Wire admin = Wire.on(new Socket(Stage.LOOPBACK, adminPort))) {
            String metrics = admin.ask("GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n")
                    .text();
            Map<String, Long> counts = new TreeMap<>();
            Pattern.compile("(?m)^toolgate_decisions_total.*reason=\"(\\w+)\".* (\\S+)$")
                    .matcher(metrics)
                    .results()
                    .forEach(line -> counts.merge(line.group(1), (long) Double.parseDouble(line.group(2)), Long::sum));
            return counts;
        }
    }

    /** Netty reports a leaked buffer as an error, and an exception that nothing handled as a warning. */
    List<String> complaints() throws IOException {
        return Files.readAllLines(log).stream()
                .filter(Pattern.compile("\\b(WARN|ERROR)\\b|OutOf\\w*Memory|Exception in")
                        .asPredicate())
                .toList();
    }

    private Path proc(String name) {
        return Path.of("/proc", Long.toString(process.pid()), name);
    }

    private static long number(String pattern, String text) throws IOException {
        Matcher found = Pattern.compile(pattern).matcher(text);
        if (!found.find()) {
            throw new IOException("no " + pattern + " in " + text);
        }
        return Long.parseLong(found.group(1));
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}

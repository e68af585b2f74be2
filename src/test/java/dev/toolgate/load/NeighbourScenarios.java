package dev.toolgate.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.google.common.base.Preconditions;
import com.google.common.io.Closer;
import dev.toolgate.net.Addresses;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** With the chart's heap, what one sandbox does neither slows another much, nor costs it its records. */
final class NeighbourScenarios {
    private static final int BYSTANDER = 1;
    private static final int GREEDY = 2;
    private static final int LARGE = 30_000_000;
    private static final int HELLOS = 6000;

    /** The flood's hosts, and then one for each of the bystander's handshakes. */
    private static final int HOSTS = HELLOS + 2 * Slowdown.MAX_CALLS;

    private static final byte[] LIST_CALL = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}".getBytes(UTF_8);

    static final Launch CHART = Launch.USUAL.withJavaOptions("-Xmx512m");
    static final Launch FEW_FILES = CHART.under("prlimit", "--nofile=512");
    static final Launch SMALL_LOG = CHART.withFlags(List.of("--decision-log-size=32MiB"));
    static final Launch MANY_HOSTS = CHART.withFlags(IntStream.range(0, HOSTS)
            .mapToObj(number -> "--resolve=" + host(number) + "=127.0.0.1")
            .toList());

    private final MeasureSetup setup;
    private final AtomicInteger served = new AtomicInteger();

    /** The guard's limit sends every call to the workers and the stored state. */
    private NeighbourScenarios(MeasureSetup setup) throws IOException {
        this.setup = setup;
        enforce(setup, Stage.guard("tools: [{rateLimit: {calls: 100000, per: 1s}}]"));
    }

    /** Returns once the manifests are in force, which a marker in the same file shows. */
    private static void enforce(MeasureSetup setup, String manifests) throws IOException {
        String marker = "- {name: marker, match: [{domains: ['*'], paths: [{value: /marker}]}], actions: {block: {}}}";
        setup.write("policy.yaml", Stage.profile(marker) + manifests);
        await().atMost(Duration.ofMinutes(2)).ignoreExceptions().until(() -> {
            try (Connection connection = setup.connect(GREEDY, TrafficMode.PLAIN)) {
                return connection.exchange().get("/marker").status() == 403;
            }
        });
    }

    static void lineFeeds(MeasureSetup setup) throws Exception {
        NeighbourScenarios scenario = new NeighbourScenarios(setup);
        Slowdown slowdown = scenario.slowdown();
        scenario.offer("text/event-stream", "gzip", "\n".repeat(2 * LARGE));
        slowdown.beside("a gzip stream of 60 million line feeds", () -> scenario.fetchAtOnce(1));
        scenario.offer("text/event-stream", "gzip", "data:0\n\n".repeat(100_000));
        slowdown.beside("a gzip stream of 100,000 events", () -> scenario.fetchAtOnce(1));
    }

    static void largeReplies(MeasureSetup setup) throws Exception {
        setup.write(
                "more-pods.yaml",
                IntStream.rangeClosed(MeasureSetup.SANDBOXES + 1, GREEDY + 24)
                        .mapToObj(MeasureSetup::pod)
                        .collect(Collectors.joining()));
        NeighbourScenarios scenario = new NeighbourScenarios(setup);
        Slowdown slowdown = scenario.slowdown();
        String list =
                "{\"id\":1,\"result\":{\"tools\":[{\"name\":\"a\",\"description\":\"" + "d".repeat(LARGE) + "\"}]}}";
        scenario.offer("application/json", "gzip", list);
        slowdown.beside("24 Pods with a gzip list of 30 MB", () -> scenario.fetchAtOnce(24));
        scenario.offer("application/json", "identity", list);
        slowdown.beside("4 Pods with a list of 30 MB", () -> scenario.fetchAtOnce(4));
        scenario.offer("text/event-stream", "gzip", "data: " + list + "\n\n");
        slowdown.beside("24 Pods with that list as a gzip event", () -> scenario.fetchAtOnce(24));
    }

    /** The marker's rule is on {@code *}, so every host is inspected. */
    static void hellos(MeasureSetup setup) throws Exception {
        enforce(setup, "");
        AtomicInteger fresh = new AtomicInteger(HELLOS);
        new Slowdown(setup, () -> {
                    try (Connection connection = setup.connect(
                            BYSTANDER, TrafficMode.HTTP1, setup.quietOrigin, host(fresh.getAndIncrement()))) {
                        connection.awaitHandshake();
                    }
                })
                .beside("6,000 TLS hellos for new hosts, each hung up", () -> {
                    for (int i = 0; i < HELLOS; i++) {
                        setup.connect(GREEDY, TrafficMode.HTTP1, setup.origin, host(i))
                                .drop(false);
                    }
                });
    }

    private static String host(int number) {
        return "h" + number + ".test";
    }

    static void idleConnections(MeasureSetup setup) throws Exception {
        NeighbourScenarios scenario = new NeighbourScenarios(setup);
        Slowdown slowdown = scenario.slowdown();
        try (Closer sockets = Closer.create()) {
            for (int i = 0; i < 600; i++) {
                sockets.register(
                        new Socket(Stage.LOOPBACK, setup.gateway.proxyPort, Addresses.parse("127.0.0." + GREEDY), 0));
            }
            slowdown.beside("600 idle connections, with 512 open files allowed", () -> Figures.sleep(1000));
        }
        scenario.checkLog();
    }

    static void denials(MeasureSetup setup) throws Exception {
        NeighbourScenarios scenario = new NeighbourScenarios(setup);
        scenario.slowdown().beside("50,000 denied GETs with long paths", () -> {
            try (Connection connection = setup.connect(GREEDY, TrafficMode.PLAIN)) {
                for (int i = 0; i < 50_000; i++) {
                    connection.exchange().get("/marker/" + i + "p".repeat(1000)).reply();
                }
            }
        });
        scenario.checkLog();
    }

    static void toolNames(MeasureSetup setup) throws Exception {
        Slowdown slowdown = new NeighbourScenarios(setup).slowdown();
        long before = setup.gateway.liveHeapMib();
        slowdown.beside("calls to 10,000 tool names under a rate limit", () -> {
            try (Connection connection = setup.connect(GREEDY, TrafficMode.PLAIN)) {
                for (int i = 0; i < 10_000; i++) {
                    connection
                            .exchange()
                            .post("/mcp", Stage.call("tool_" + i).getBytes(UTF_8))
                            .reply();
                }
            }
        });
        long after = setup.gateway.liveHeapMib();
        setup.report(after - before < 4, "live heap %d MiB before, %d MiB after", before, after);
    }

    static void policyFiles(MeasureSetup setup) throws Exception {
        for (int i = 0; i < 5000; i++) {
            setup.write(
                    "idle-" + i + ".yaml",
                    Stage.profile("- {name: r, match: [{domains: [" + host(i) + "]}], actions: {block: {}}}")
                            .replace("name: profile, namespace: agents", "name: idle-" + i + ", namespace: elsewhere"));
        }
        enforce(setup, "");
        Figures.sleep(10_000); // for the compiler to finish
        Duration before = setup.gateway.cpu();
        Figures.sleep(10_000);
        double percent = setup.gateway.cpu().minus(before).toMillis() / 100.0;
        setup.report(percent < 5, "5,000 idle policy files take %.1f%% of a core", percent);
    }

    private Slowdown slowdown() throws Exception {
        return new Slowdown(setup, () -> {
            try (Connection connection = setup.connect(BYSTANDER, TrafficMode.HTTP1, setup.quietOrigin)) {
                MeasureSetup.timeCall(connection, MeasureSetup.SMALL_CALL);
                served.incrementAndGet();
            }
        });
    }

    private void offer(String type, String coding, String text) throws IOException {
        byte[] body = coding.equals("gzip") ? BodyLimitsScenario.gzip(text) : text.getBytes(UTF_8);
        setup.origin.replies.put("/list", new OriginServer.FixedReply(type, coding, body));
    }

    /** The gateway may refuse or cut some for want of memory, but one at least must arrive whole. */
    private void fetchAtOnce(int sandboxes) throws Exception {
        AtomicInteger whole = new AtomicInteger();
        List<Future<Void>> fetches = new ArrayList<>();
        for (int sandbox : IntStream.range(GREEDY, GREEDY + sandboxes).toArray()) {
            fetches.add(Slowdown.inBackground(() -> whole.addAndGet(fetchesWhole(sandbox) ? 1 : 0)));
        }
        for (Future<Void> fetch : fetches) {
            fetch.get();
        }
        Preconditions.checkState(whole.get() > 0, "none of %s replies arrived whole", sandboxes);
    }

    private boolean fetchesWhole(int sandbox) throws IOException {
        try (Connection connection = setup.connect(sandbox, TrafficMode.HTTP1)) {
            Exchange exchange = connection.exchange().post("/list", LIST_CALL);
            // Large bodies take turns on few threads, so the last may wait long.
            int status = await().atMost(Duration.ofMinutes(5))
                    .pollInSameThread()
                    .ignoreException(SocketTimeoutException.class)
                    .until(exchange::status, any -> true);
            exchange.digest(false);
            return status == 200;
        } catch (SocketTimeoutException stalled) {
            throw stalled;
        } catch (IOException cut) {
            return false;
        }
    }

    private void checkLog() throws IOException {
        Figures.sleep(1000); // lines are written behind their calls
        long logged = 0;
        try (DirectoryStream<Path> files = Files.newDirectoryStream(setup.state(), "decisions.jsonl*")) {
            for (Path file : files) {
                logged += Files.readAllLines(file).stream()
                        .filter(line -> line.contains("\"read_file\""))
                        .count();
            }
        }
        setup.report(logged == served.get(), "%d of the other's %d calls are in the log", logged, served.get());
    }
}

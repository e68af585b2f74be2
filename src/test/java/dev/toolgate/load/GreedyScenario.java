package dev.toolgate.load;

import static org.awaitility.Awaitility.await;

import com.google.common.collect.ImmutableMap;
import com.google.common.io.Closer;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Whatever one sandbox makes the gateway hold or work on, another's calls are served and memory lasts. */
final class GreedyScenario {
    private static final int SANDBOX = 2;
    private static final int NEARLY_THE_LIMIT = 31 * Payload.MIB;
    private static final int STREAMS_PER_CONNECTION = 500;
    private static final int HOLD_MILLIS = 3000;
    private static final Duration MAX_ROUND = Duration.ofSeconds(20);

    private interface Action {
        void on(Connection connection) throws IOException;
    }

    private final MeasureSetup setup;
    private final byte[] largestCall = BodyLimitsScenario.callOf(NEARLY_THE_LIMIT);

    private GreedyScenario(MeasureSetup setup) {
        this.setup = setup;
    }

    static void run(MeasureSetup setup) throws Exception {
        GreedyScenario greedy = new GreedyScenario(setup);
        greedy.bodies();
        greedy.unreadStreams();
        greedy.costlyBodies();
        greedy.heads();
        setup.report(true, "peak resident memory %d MiB", setup.gateway.peakResidentMib());
    }

    private void bodies() throws Exception {
        byte[] body = BodyLimitsScenario.callOf(8 * Payload.MIB);
        for (TrafficMode mode : List.of(TrafficMode.HTTP1, TrafficMode.HTTP2)) {
            round(
                    "unfinished 8 MiB bodies",
                    mode,
                    40,
                    connection -> connection
                            .exchange()
                            .begin("/mcp", -1)
                            .send(body, body.length)
                            .awaitUninterruptibly(1000));
        }
        for (TrafficMode mode : List.of(TrafficMode.HTTP2, TrafficMode.HTTP1_TO_2)) {
            round(
                    "uploads that the origin never reads",
                    mode,
                    1000,
                    connection -> connection.exchange().begin("/deaf", -1).send(body, 512 * 1024));
        }
    }

    private void unreadStreams() throws Exception {
        for (TrafficMode mode :
                List.of(TrafficMode.HTTP1, TrafficMode.HTTP2, TrafficMode.HTTP2_TO_1, TrafficMode.RELAY)) {
            round(
                    "downloads never read",
                    mode,
                    mode.http2 ? 4000 : 1000,
                    connection -> connection.exchange().get("/bytes/" + (1 << 30)));
        }
    }

    private void costlyBodies() throws Exception {
        String longKey = "{\"\u0101" + "k".repeat(Payload.MIB - 8) + "\":";
        Map<String, String> bodies = ImmutableMap.of(
                "one huge number", "{\"id\":" + "1".repeat(NEARLY_THE_LIMIT) + "}",
                "one huge tool name", Stage.call("t".repeat(NEARLY_THE_LIMIT)),
                "six million equal keys", "{" + "\"\":0,".repeat(NEARLY_THE_LIMIT / 5) + "\"method\":\"tools/call\"}",
                "three million different keys",
                        IntStream.range(0, 3_300_000)
                                .mapToObj(key -> "\"" + Integer.toString(key, 36) + "\":0,")
                                .collect(Collectors.joining("", "{", "\"method\":\"tools/call\"}")),
                "long keys, nested", longKey.repeat(31) + "0" + "}".repeat(31),
                "a batch of ten million", "[" + "{},".repeat(NEARLY_THE_LIMIT / 3) + "{}]");
        for (Map.Entry<String, String> body : bodies.entrySet()) {
            byte[] packed = BodyLimitsScenario.gzip(body.getValue());
            Bystander bystander = new Bystander(setup);
            // A sandbox that hangs up and calls again must not get a new share; several must not add up either.
            for (int i = 0; i < 8; i++) {
                try (Connection connection = setup.connect(SANDBOX, TrafficMode.HTTP1)) {
                    connection.exchange().post("/mcp", packed, "content-encoding", "gzip");
                    Figures.sleep(50);
                }
            }
            try (Closer connections = Closer.create()) {
                List<Exchange> calls = new ArrayList<>();
                for (int sandbox = SANDBOX; sandbox <= MeasureSetup.SANDBOXES; sandbox++) {
                    Connection connection = connections.register(setup.connect(sandbox, TrafficMode.HTTP1));
                    calls.add(connection.exchange().post("/mcp", packed, "content-encoding", "gzip"));
                }
                for (Exchange call : calls) {
                    // A greedy sandbox must get an answer, however late.
                    await().atMost(Duration.ofMinutes(5))
                            .ignoreException(SocketTimeoutException.class)
                            .until(() -> call.status() > 0);
                }
            }
            bystander.report("16 bodies with " + body.getKey());
        }
    }

    private void heads() throws Exception {
        String padding = "p".repeat(60_000);
        String start = "GET /events HTTP/1.1\r\nHost: " + Stage.MCP + "\r\n";
        String tinyHeaders = start + "a:b\r\n".repeat(12_000);
        round(
                "streams with a 60 kB header",
                TrafficMode.HTTP2,
                8000,
                connection -> connection
                        .exchange()
                        .get("/events", "x-padding", padding)
                        .status());
        round(
                "streams with 12,000 headers",
                TrafficMode.PLAIN,
                500,
                connection -> connection.sendRaw(tinyHeaders + "\r\n"));
        round(
                "unfinished heads of 12,000 headers",
                TrafficMode.PLAIN,
                500,
                connection -> connection.sendRaw(tinyHeaders));
        round(
                "unfinished 60 kB headers",
                TrafficMode.PLAIN,
                8000,
                connection -> connection.sendRaw(start + "x: " + padding));
        round(
                "streams with 60 kB pipelined behind",
                TrafficMode.PLAIN,
                8000,
                connection -> connection.sendRaw(start + "\r\n" + padding));
        round(
                "unfinished TLS hellos of 60 kB",
                TrafficMode.PLAIN,
                8000,
                connection -> connection.sendRaw(unfinishedHello()));
    }

    /** Four records of 15,000 bytes, which begin a hello of 64,000. */
    private static String unfinishedHello() {
        String record = "\026\003\001\072\230";
        return record + "\001\000\372\000" + "\0".repeat(14_996) + (record + "\0".repeat(15_000)).repeat(3);
    }

    /** Repeats the action up to {@code count} times, and keeps its connections open for a while. */
    private void round(String what, TrafficMode mode, int count, Action action) throws Exception {
        Bystander bystander = new Bystander(setup);
        long start = System.nanoTime();
        int tried = 0;
        try (Closer connections = Closer.create()) {
            Connection connection = null;
            for (; tried < count && Figures.millisSince(start) < MAX_ROUND.toMillis(); tried++) {
                try {
                    if (connection == null || !mode.http2 || tried % STREAMS_PER_CONNECTION == 0) {
                        connection = connections.register(setup.connect(SANDBOX, mode));
                    }
                    action.on(connection);
                } catch (IOException refused) {
                    connection = null; // the gateway is entitled to cut this sandbox off
                }
            }
            Figures.sleep(HOLD_MILLIS);
            bystander.report(tried + " " + what + ", " + mode);
        }
        // Otherwise the next round would find its share used up, and prove nothing.
        setup.origin.hangUp();
        await("the sandbox to get its share back")
                .atMost(Duration.ofMinutes(1))
                .ignoreExceptions()
                .until(this::hasItsShare);
    }

    private boolean hasItsShare() throws IOException {
        try (Connection connection = setup.connect(SANDBOX, TrafficMode.PLAIN)) {
            return connection.exchange().post("/mcp", largestCall).status() == 200;
        }
    }
}

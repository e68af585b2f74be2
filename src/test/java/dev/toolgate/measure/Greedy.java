package dev.toolgate.measure;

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
final class Greedy {
    private static final int SANDBOX = 2;
    private static final int NEARLY_THE_LIMIT = 31 * Payload.MIB;
    private static final int STREAMS_PER_CONNECTION = 500;
    private static final int HOLD_MILLIS = 3000;
    private static final Duration MAX_ROUND = Duration.ofSeconds(20);

    private interface Grab {
        void on(Connection connection) throws IOException;
    }

    private final Rig rig;
    private final byte[] largestCall = Refusals.callOf(NEARLY_THE_LIMIT);

    private Greedy(Rig rig) {
        this.rig = rig;
    }

    static void run(Rig rig) throws Exception {
        Greedy greedy = new Greedy(rig);
        greedy.bodies();
        greedy.unreadStreams();
        greedy.costlyBodies();
        greedy.heads();
        rig.report(true, "peak resident memory %d MiB", rig.gateway.peakResidentMib());
    }

    private void bodies() throws Exception {
        byte[] body = Refusals.callOf(8 * Payload.MIB);
        for (Way way : List.of(Way.HTTP1, Way.HTTP2)) {
            round(
                    "unfinished 8 MiB bodies",
                    way,
                    40,
                    connection -> connection
                            .exchange()
                            .begin("/mcp", -1)
                            .send(body, body.length)
                            .awaitUninterruptibly(1000));
        }
        for (Way way : List.of(Way.HTTP2, Way.HTTP1_TO_2)) {
            round(
                    "uploads that the origin never reads",
                    way,
                    1000,
                    connection -> connection.exchange().begin("/deaf", -1).send(body, 512 * 1024));
        }
    }

    private void unreadStreams() throws Exception {
        for (Way way : List.of(Way.HTTP1, Way.HTTP2, Way.HTTP2_TO_1, Way.RELAY)) {
            round(
                    "downloads never read",
                    way,
                    way.http2 ? 4000 : 1000,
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
            byte[] packed = Refusals.gzip(body.getValue());
            Bystander bystander = new Bystander(rig);
            // A sandbox that hangs up and calls again must not get a new share; several must not add up either.
            for (int i = 0; i < 8; i++) {
                try (Connection connection = rig.connect(SANDBOX, Way.HTTP1)) {
                    connection.exchange().post("/mcp", packed, "content-encoding", "gzip");
                    Rig.rest(50);
                }
            }
            try (Closer connections = Closer.create()) {
                List<Exchange> calls = new ArrayList<>();
                for (int sandbox = SANDBOX; sandbox <= Rig.SANDBOXES; sandbox++) {
                    Connection connection = connections.register(rig.connect(sandbox, Way.HTTP1));
                    calls.add(connection.exchange().post("/mcp", packed, "content-encoding", "gzip"));
                }
                for (Exchange call : calls) {
                    // The greedy are promised an answer, but no time.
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
                Way.HTTP2,
                8000,
                connection -> connection
                        .exchange()
                        .get("/events", "x-padding", padding)
                        .status());
        round("streams with 12,000 headers", Way.PLAIN, 500, connection -> connection.say(tinyHeaders + "\r\n"));
        round("unfinished heads of 12,000 headers", Way.PLAIN, 500, connection -> connection.say(tinyHeaders));
        round("unfinished 60 kB headers", Way.PLAIN, 8000, connection -> connection.say(start + "x: " + padding));
        round(
                "streams with 60 kB pipelined behind",
                Way.PLAIN,
                8000,
                connection -> connection.say(start + "\r\n" + padding));
        round("unfinished TLS hellos of 60 kB", Way.PLAIN, 8000, connection -> connection.say(unfinishedHello()));
    }

    /** Four records of 15,000 bytes, which begin a hello of 64,000. */
    private static String unfinishedHello() {
        String record = "\026\003\001\072\230";
        return record + "\001\000\372\000" + "\0".repeat(14_996) + (record + "\0".repeat(15_000)).repeat(3);
    }

    /** Grabs up to {@code count} times, holds on for a while, and lets go. */
    private void round(String what, Way way, int count, Grab grab) throws Exception {
        Bystander bystander = new Bystander(rig);
        long start = System.nanoTime();
        int tried = 0;
        try (Closer connections = Closer.create()) {
            Connection connection = null;
            for (; tried < count && Rig.millisSince(start) < MAX_ROUND.toMillis(); tried++) {
                try {
                    if (connection == null || !way.http2 || tried % STREAMS_PER_CONNECTION == 0) {
                        connection = connections.register(rig.connect(SANDBOX, way));
                    }
                    grab.on(connection);
                } catch (IOException refused) {
                    connection = null; // the gateway is entitled to cut this sandbox off
                }
            }
            Rig.rest(HOLD_MILLIS);
            bystander.report(tried + " " + what + ", " + way);
        }
        // Otherwise the next round would find its share used up, and prove nothing.
        rig.origin.hangUp();
        await("the sandbox to get its share back")
                .atMost(Duration.ofMinutes(1))
                .ignoreExceptions()
                .until(this::hasItsShare);
    }

    private boolean hasItsShare() throws IOException {
        try (Connection connection = rig.connect(SANDBOX, Way.PLAIN)) {
            return connection.exchange().post("/mcp", largestCall).status() == 200;
        }
    }
}

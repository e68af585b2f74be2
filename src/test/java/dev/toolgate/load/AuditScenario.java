package dev.toolgate.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import dev.toolgate.audit.webhook.EventStore;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.FutureTask;

/** Events reach the disk soon after their decision, and a receiver that hangs costs callers nothing. */
final class AuditScenario {
    private static final int UNAUDITED = 1;
    private static final int AUDITED = MeasureSetup.SANDBOXES + 1;
    private static final byte[] DENIED_CALL = Stage.call("delete_record").getBytes(UTF_8);
    private static final double MAX_MILLIS_TO_DISK = 100;
    private static final double MAX_RATIO = 1.5;
    private static final int ROUNDS = 20;
    private static final int CALLS_PER_ROUND = 100;

    private final MeasureSetup setup;
    private long lastSeen;

    private AuditScenario(MeasureSetup setup) {
        this.setup = setup;
    }

    static void run(MeasureSetup setup) throws Exception {
        setup.write(
                "audited.yaml",
                Stage.ALLOW_LIST.replace("namespace: agents", "namespace: audited")
                        + """
                  audit:
                    - name: hangs
                      webhook:
                        url: http://127.0.0.1:%d/deaf
                        request: {body: {json: {id: "{{ .Decision.ID }}", tool: "{{ .MCP.Tool }}"}}}
                ---
                {apiVersion: v1, kind: Pod, metadata: {name: audited, namespace: audited}, status: {podIP: 127.0.0.%d}}
                """.formatted(setup.quietOrigin.port(OriginServer.Protocol.PLAIN), AUDITED));
        setup.expectWarning("audit webhook audited/profile#hangs");
        await().atMost(Duration.ofSeconds(30)).ignoreExceptions().until(() -> {
            setup.connect(AUDITED, TrafficMode.HTTP1).close();
            return true;
        });
        AuditScenario audit = new AuditScenario(setup);
        audit.latency();
        try (EventStore store = EventStore.open(setup.state().resolve(EventStore.FILE_NAME))) {
            audit.watch(store, 2 * ROUNDS * CALLS_PER_ROUND); // those of the calls so far
            audit.toDisk(store, "a denial every 10 ms", 500, 10);
            audit.toDisk(store, "denials back to back", 2000, 0);
        }
    }

    /** The two sandboxes take turns, so that a change in the machine's load falls on both. */
    private void latency() throws IOException {
        List<Double> without = new ArrayList<>();
        List<Double> with = new ArrayList<>();
        try (Connection unaudited = setup.connect(UNAUDITED, TrafficMode.HTTP1);
                Connection audited = setup.connect(AUDITED, TrafficMode.HTTP1)) {
            for (int round = 0; round < 2 * ROUNDS; round++) {
                for (int i = 0; i < CALLS_PER_ROUND; i++) {
                    without.add(MeasureSetup.timeCall(unaudited, MeasureSetup.SMALL_CALL));
                }
                for (int i = 0; i < CALLS_PER_ROUND; i++) {
                    with.add(MeasureSetup.timeCall(audited, MeasureSetup.SMALL_CALL));
                }
                if (round == ROUNDS - 1) { // the first half is a warm-up
                    without.clear();
                    with.clear();
                }
            }
        }
        for (int percentile : List.of(50, 99)) {
            double none = Figures.percentile(percentile, without);
            double hanging = Figures.percentile(percentile, with);
            setup.report(
                    percentile > 50 || hanging / none < MAX_RATIO,
                    "p%d of %d allowed calls: %.3f ms with a hanging receiver, %.3f ms with no audit, ratio %.2f",
                    percentile,
                    with.size(),
                    hanging,
                    none,
                    hanging / none);
        }
    }

    private void toDisk(EventStore store, String pace, int calls, int pauseMillis) throws Exception {
        FutureTask<List<Long>> watcher = new FutureTask<>(() -> watch(store, calls));
        new Thread(watcher).start();
        long start = System.nanoTime();
        try (Connection connection = setup.connect(AUDITED, TrafficMode.HTTP1)) {
            for (int i = 0; i < calls; i++) {
                Exchange.Reply reply =
                        connection.exchange().post("/mcp", DENIED_CALL).reply();
                if (reply.status() != 403) {
                    throw new IOException("a denied call got " + reply);
                }
                Figures.sleep(pauseMillis);
            }
        }
        double perSecond = calls * 1000 / Figures.millisSince(start);
        List<Long> ages = watcher.get();
        double nearlyAll = Figures.percentile(99, ages);
        setup.report(
                nearlyAll <= MAX_MILLIS_TO_DISK,
                "%s (%.0f a second): %d events on disk after a median of %.0f ms, p99 %.0f ms, slowest %d ms",
                pace,
                perSecond,
                ages.size(),
                Figures.percentile(50, ages),
                nearlyAll,
                Collections.max(ages));
    }

    /** The age of each new event when this process first sees it, which SQLite allows only once it is synced. */
    private List<Long> watch(EventStore store, int events) throws IOException {
        List<Long> ages = new ArrayList<>();
        long lastEvent = System.nanoTime();
        while (ages.size() < events) {
            List<EventStore.Stored> page = store.page(lastSeen, 1000);
            Instant now = Instant.now();
            for (EventStore.Stored stored : page) {
                ages.add(Duration.between(stored.event().time(), now).toMillis());
                lastSeen = stored.id();
                lastEvent = System.nanoTime();
            }
            if (Figures.millisSince(lastEvent) > Connection.TIMEOUT_SECONDS * 1000) {
                throw new IOException("only " + ages.size() + " of " + events + " events were stored");
            }
            Figures.sleep(1);
        }
        return ages;
    }
}

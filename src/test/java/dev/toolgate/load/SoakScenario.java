package dev.toolgate.load;

import com.google.common.collect.Maps;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;

/** Mixed traffic under policy edits and origin restarts: no denied call arrives, and nothing is left behind. */
final class SoakScenario {
    private static final int CALLERS = 6;

    /** An idle HTTP/2 connection to an origin is kept for 30 seconds, and so is a half-closed caller's request. */
    private static final Duration SETTLING = Duration.ofSeconds(50);

    private static final String BLOCK_THE_REST = """
            - name: closed
              match: [{domains: [mcp.example.com], paths: [{value: /events}, {value: /bytes}]}, {domains: [other.test]}]
              actions: {block: {}}
            """.indent(4);
    private static final List<String> POLICIES = List.of(
            Stage.ALLOW_LIST.replace("[read_file]", "[read_file, search]"),
            Stage.ALLOW_LIST,
            Stage.ALLOW_LIST + BLOCK_THE_REST,
            Stage.ALLOW_LIST);

    private final MeasureSetup setup;
    private final Duration length;
    private final SoakCaller.Tally tally = new SoakCaller.Tally();

    SoakScenario(MeasureSetup setup, Duration length) {
        this.setup = setup;
        this.length = length;
    }

    void run() throws Exception {
        callInEveryMode();
        setup.origin.close();
        setup.origin.open();
        long heapBefore = setup.gateway.liveHeapMib();
        long filesBefore = setup.gateway.openFiles();

        Instant end = Instant.now().plus(length);
        ExecutorService threads = Executors.newFixedThreadPool(CALLERS);
        List<CompletableFuture<Void>> callers = IntStream.range(0, CALLERS)
                .mapToObj(seed ->
                        CompletableFuture.runAsync(() -> new SoakCaller(setup, tally, seed).callUntil(end), threads))
                .toList();
        disturbUntil(end);
        callers.forEach(CompletableFuture::join);
        threads.shutdown();

        long files = settledOpenFiles(filesBefore);
        long heap = setup.gateway.liveHeapMib();
        setup.write("policy.yaml", Stage.ALLOW_LIST);
        callInEveryMode(); // Netty reports a leak at the first allocation after the collection

        setup.report(
                tally.events.contains("allowed calls"),
                "%d s: %s",
                length.toSeconds(),
                new TreeMap<>(Maps.toMap(tally.events.elementSet(), tally.events::count)));
        long arrived =
                tally.denied.stream().filter(setup.origin.arrivals::contains).count();
        setup.report(
                arrived == 0 && !tally.denied.isEmpty(), "%d of %d denied calls arrived", arrived, tally.denied.size());
        setup.report(
                tally.faults.isEmpty(),
                "%d wrong, damaged or stalled replies %s",
                tally.faults.size(),
                tally.faults.stream().limit(10).toList());
        setup.report(files <= filesBefore, "open files: %d before, %d after", filesBefore, files);
        setup.report(heap <= heapBefore + 16, "live heap: %d MiB before, %d MiB after", heapBefore, heap);
    }

    private void callInEveryMode() throws IOException {
        for (TrafficMode mode : EnumSet.complementOf(EnumSet.of(TrafficMode.RELAY))) {
            try (Connection connection = setup.connect(1, mode)) {
                MeasureSetup.timeCall(connection, MeasureSetup.SMALL_CALL);
            }
        }
    }

    private void disturbUntil(Instant end) throws IOException {
        for (int turn = 0; Instant.now().isBefore(end); turn++) {
            Figures.sleep(2000);
            setup.write("policy.yaml", POLICIES.get(turn % POLICIES.size()));
            tally.events.add("policy edits");
            if (turn % 5 == 4) {
                tally.outages.incrementAndGet();
                setup.origin.close();
                Figures.sleep(300);
                setup.origin.open();
                Figures.sleep(300);
                tally.outages.incrementAndGet();
                tally.events.add("origin restarts");
            }
        }
    }

    private long settledOpenFiles(long wanted) throws IOException {
        Instant end = Instant.now().plus(SETTLING);
        while (setup.gateway.openFiles() > wanted && Instant.now().isBefore(end)) {
            Figures.sleep(500);
        }
        return setup.gateway.openFiles();
    }
}

package dev.toolgate.measure;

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
final class Soak {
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

    private final Rig rig;
    private final Duration length;
    private final SoakCaller.Tally tally = new SoakCaller.Tally();

    Soak(Rig rig, Duration length) {
        this.rig = rig;
        this.length = length;
    }

    void run() throws Exception {
        callEveryWay();
        rig.origin.close();
        rig.origin.open();
        long heapBefore = rig.gateway.liveHeapMib();
        long filesBefore = rig.gateway.openFiles();

        Instant end = Instant.now().plus(length);
        ExecutorService threads = Executors.newFixedThreadPool(CALLERS);
        List<CompletableFuture<Void>> callers = IntStream.range(0, CALLERS)
                .mapToObj(seed ->
                        CompletableFuture.runAsync(() -> new SoakCaller(rig, tally, seed).callUntil(end), threads))
                .toList();
        disturbUntil(end);
        callers.forEach(CompletableFuture::join);
        threads.shutdown();

        long files = settledOpenFiles(filesBefore);
        long heap = rig.gateway.liveHeapMib();
        rig.write("policy.yaml", Stage.ALLOW_LIST);
        callEveryWay(); // Netty reports a leak at the first allocation after the collection

        rig.report(
                tally.events.contains("allowed calls"),
                "%d s: %s",
                length.toSeconds(),
                new TreeMap<>(Maps.toMap(tally.events.elementSet(), tally.events::count)));
        long arrived =
                tally.denied.stream().filter(rig.origin.arrivals::contains).count();
        rig.report(
                arrived == 0 && !tally.denied.isEmpty(), "%d of %d denied calls arrived", arrived, tally.denied.size());
        rig.report(
                tally.faults.isEmpty(),
                "%d wrong, damaged or stalled replies %s",
                tally.faults.size(),
                tally.faults.stream().limit(10).toList());
        rig.report(files <= filesBefore, "open files: %d before, %d after", filesBefore, files);
        rig.report(heap <= heapBefore + 16, "live heap: %d MiB before, %d MiB after", heapBefore, heap);
    }

    private void callEveryWay() throws IOException {
        for (Way way : EnumSet.complementOf(EnumSet.of(Way.RELAY))) {
            try (Connection connection = rig.connect(1, way)) {
                Rig.timeCall(connection, Rig.SMALL_CALL);
            }
        }
    }

    private void disturbUntil(Instant end) throws IOException {
        for (int turn = 0; Instant.now().isBefore(end); turn++) {
            Rig.rest(2000);
            rig.write("policy.yaml", POLICIES.get(turn % POLICIES.size()));
            tally.events.add("policy edits");
            if (turn % 5 == 4) {
                tally.outages.incrementAndGet();
                rig.origin.close();
                Rig.rest(300);
                rig.origin.open();
                Rig.rest(300);
                tally.outages.incrementAndGet();
                tally.events.add("origin restarts");
            }
        }
    }

    private long settledOpenFiles(long wanted) throws IOException {
        Instant end = Instant.now().plus(SETTLING);
        while (rig.gateway.openFiles() > wanted && Instant.now().isBefore(end)) {
            Rig.rest(500);
        }
        return rig.gateway.openFiles();
    }
}

package dev.toolgate.load;

import java.io.IOException;
import java.util.List;

/** 1 GiB passes each way to a slow reader, and the gateway's memory does not follow it. */
final class TransferScenario {
    private static final long SIZE = 1L << 30;
    private static final long WARM_UP = 64L * Payload.MIB;

    /** Room for the compiler and the allocator to settle: a sixteenth of what passes. */
    private static final long MAX_GROWTH_MIB = 64;

    private interface Direction {
        String transfer(Exchange exchange, long size) throws IOException;
    }

    private TransferScenario() {}

    static void run(MeasureSetup setup) throws IOException {
        for (TrafficMode mode : List.of(TrafficMode.HTTP1, TrafficMode.HTTP2, TrafficMode.RELAY)) {
            measure(setup, mode, "down", TransferScenario::download);
            measure(setup, mode, "up", TransferScenario::upload);
        }
        long heap = setup.gateway.liveHeapMib();
        setup.report(heap < MAX_GROWTH_MIB, "live heap afterwards %d MiB", heap);
    }

    private static void measure(MeasureSetup setup, TrafficMode mode, String name, Direction direction)
            throws IOException {
        try (Connection connection = setup.connect(1, mode)) {
            direction.transfer(connection.exchange(), WARM_UP);
            long before = setup.gateway.peakResidentMib();
            long start = System.nanoTime();
            String digest = direction.transfer(connection.exchange(), SIZE);
            double seconds = Figures.millisSince(start) / 1000;
            long growth = setup.gateway.peakResidentMib() - before;
            boolean intact = digest.equals(Payload.digest(SIZE));
            setup.report(
                    intact && growth < MAX_GROWTH_MIB,
                    "1 GiB %s, %s: %s in %.1f s; peak resident memory %d MiB %+d",
                    name,
                    mode,
                    intact ? "intact" : "damaged",
                    seconds,
                    before,
                    growth);
        }
    }

    private static String download(Exchange exchange, long size) throws IOException {
        exchange.get("/bytes/" + size).status();
        return exchange.digest(true);
    }

    private static String upload(Exchange exchange, long size) throws IOException {
        exchange.begin("/slow", size);
        for (Payload payload = new Payload(size); payload.hasNext(); ) {
            Connection.finish(exchange.send(payload.next()));
        }
        return exchange.end().reply().text();
    }
}

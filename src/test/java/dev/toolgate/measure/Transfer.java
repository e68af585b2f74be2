package dev.toolgate.measure;

import java.io.IOException;
import java.util.List;

/** 1 GiB passes each way to a slow reader, and the gateway's memory does not follow it. */
final class Transfer {
    private static final long SIZE = 1L << 30;
    private static final long WARM_UP = 64L * Payload.MIB;

    /** Room for the compiler and the allocator to settle: a sixteenth of what passes. */
    private static final long MAX_GROWTH_MIB = 64;

    private interface Direction {
        String carry(Exchange exchange, long size) throws IOException;
    }

    private Transfer() {}

    static void run(Rig rig) throws IOException {
        for (Way way : List.of(Way.HTTP1, Way.HTTP2, Way.RELAY)) {
            measure(rig, way, "down", Transfer::download);
            measure(rig, way, "up", Transfer::upload);
        }
        long heap = rig.gateway.liveHeapMib();
        rig.report(heap < MAX_GROWTH_MIB, "live heap afterwards %d MiB", heap);
    }

    private static void measure(Rig rig, Way way, String name, Direction direction) throws IOException {
        try (Connection connection = rig.connect(1, way)) {
            direction.carry(connection.exchange(), WARM_UP);
            long before = rig.gateway.peakResidentMib();
            long start = System.nanoTime();
            String digest = direction.carry(connection.exchange(), SIZE);
            double seconds = Rig.millisSince(start) / 1000;
            long growth = rig.gateway.peakResidentMib() - before;
            boolean intact = digest.equals(Payload.digest(SIZE));
            rig.report(
                    intact && growth < MAX_GROWTH_MIB,
                    "1 GiB %s, %s: %s in %.1f s; peak resident memory %d MiB %+d",
                    name,
                    way,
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

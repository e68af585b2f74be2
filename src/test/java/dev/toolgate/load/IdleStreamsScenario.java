package dev.toolgate.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.google.common.io.Closer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** 5,000 silent SSE streams stay open while other calls are served, and all still work afterwards. */
final class IdleStreamsScenario {
    private static final int STREAMS = 5000;
    private static final int STREAMS_PER_CONNECTION = 100;
    private static final int IDLE_SECONDS = 10;
    private static final String EVENT = "data: still here\n\n";

    private IdleStreamsScenario() {}

    static void run(MeasureSetup setup) throws Exception {
        for (TrafficMode mode : List.of(TrafficMode.HTTP1, TrafficMode.HTTP2)) {
            try (Closer connections = Closer.create()) {
                List<Exchange> streams = open(setup, mode, connections);
                Bystander bystander = new Bystander(setup);
                Figures.sleep(IDLE_SECONDS * 1000L);
                bystander.report(STREAMS + " idle streams, " + mode);
                long heap = setup.gateway.liveHeapMib();
                long resident = setup.gateway.residentMib();
                setup.origin.broadcast(EVENT);
                int heard = 0;
                for (Exchange stream : streams) {
                    heard += Arrays.equals(stream.read(), EVENT.getBytes(UTF_8)) ? 1 : 0;
                }
                setup.report(
                        heard == STREAMS,
                        "%d then delivered an event; live heap %d MiB, resident memory %d MiB",
                        heard,
                        heap,
                        resident);
            }
            await("the origin to be told that its callers have gone")
                    .atMost(Duration.ofMinutes(1))
                    .until(setup.origin.eventStreams::isEmpty);
        }
    }

    private static List<Exchange> open(MeasureSetup setup, TrafficMode mode, Closer connections) throws IOException {
        List<Exchange> streams = new ArrayList<>();
        Connection connection = null;
        for (int i = 0; i < STREAMS; i++) {
            if (!mode.http2 || i % STREAMS_PER_CONNECTION == 0) {
                connection = connections.register(setup.connect(2, mode));
            }
            Exchange stream = connection.exchange().get("/events");
            int status = stream.status();
            if (status != 200) {
                throw new IOException("stream " + i + " got " + status);
            }
            streams.add(stream);
        }
        return streams;
    }
}

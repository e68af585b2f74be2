package dev.toolgate.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ObjectArrays;
import com.google.common.primitives.Bytes;
import dev.toolgate.stage.Stage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.zip.GZIPOutputStream;

/** A body past a limit is refused within a second, and below the limits the time follows the size. */
final class BodyLimitsScenario {
    private static final double MAX_MILLIS = 1000;
    private static final int ROUNDS = 21;

    /** Twice what proportion allows; a cost that grew with the square would give 100. */
    private static final double MAX_RATIO = 20;

    private BodyLimitsScenario() {}

    static void run(MeasureSetup setup) throws IOException {
        // Members of a gzip body are joined, so this is 1 GiB inside one string.
        byte[] bomb = Bytes.concat(gzip("{\"a\":\""), repeat(gzip("a".repeat(Payload.MIB)), 1024));
        byte[] large = callOf(33 * Payload.MIB);
        byte[] deep = Stage.call("read_file", "[".repeat(1_000_000) + "]".repeat(1_000_000))
                .getBytes(UTF_8);
        for (TrafficMode mode : List.of(TrafficMode.HTTP1, TrafficMode.HTTP2)) {
            proportion(setup, mode);
            refused(setup, mode, "a gzip bomb of 1 GiB", 413, bomb, bomb.length, "content-encoding", "gzip");
            refused(setup, mode, "33 MiB, declared", 413, large, large.length);
            refused(setup, mode, "33 MiB, not declared", 413, large, -1);
            refused(setup, mode, "a million nested arrays", 403, deep, deep.length);
        }
    }

    private static void proportion(MeasureSetup setup, TrafficMode mode) throws IOException {
        byte[] one = callOf(Payload.MIB);
        byte[] ten = callOf(10 * Payload.MIB);
        List<Double> ones = new ArrayList<>();
        List<Double> tens = new ArrayList<>();
        try (Connection connection = setup.connect(1, mode)) {
            for (int i = 0; i < ROUNDS; i++) {
                ones.add(MeasureSetup.timeCall(connection, one));
                tens.add(MeasureSetup.timeCall(connection, ten));
            }
        }
        double small = Figures.percentile(50, ones);
        double large = Figures.percentile(50, tens);
        setup.report(
                large / small < MAX_RATIO,
                "%s: a 1 MiB call takes %.1f ms and a 10 MiB call %.1f ms, %.1f times as long",
                mode,
                small,
                large,
                large / small);
    }

    private static void refused(
            MeasureSetup setup, TrafficMode mode, String what, int status, byte[] body, long length, String... headers)
            throws IOException {
        try (Connection connection = setup.connect(1, mode)) {
            long start = System.nanoTime();
            Exchange exchange = connection
                    .exchange()
                    .begin("/mcp", length, ObjectArrays.concat(headers, new String[] {"x-call", what}, String.class));
            exchange.send(body, body.length);
            int answered = exchange.end().status();
            double millis = Figures.millisSince(start);
            setup.report(
                    answered == status && millis < MAX_MILLIS && !setup.origin.arrivals.contains(what),
                    "%s: %s gets %d in %.0f ms",
                    mode,
                    what,
                    answered,
                    millis);
        }
    }

    /** An allowed call of about that many bytes, with rows of data as its arguments. */
    static byte[] callOf(int size) {
        String row = "{\"path\":\"/srv/data/report.csv\",\"line\":12345,\"text\":\"a line of the file\"},";
        return Stage.call("read_file", "{\"rows\":[" + row.repeat(size / row.length()) + "{}]}")
                .getBytes(UTF_8);
    }

    static byte[] gzip(String text) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (GZIPOutputStream out = new GZIPOutputStream(packed)) {
            out.write(text.getBytes(UTF_8));
        }
        return packed.toByteArray();
    }

    private static byte[] repeat(byte[] bytes, int times) {
        return Bytes.concat(Collections.nCopies(times, bytes).toArray(byte[][]::new));
    }
}

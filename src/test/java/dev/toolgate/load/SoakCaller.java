package dev.toolgate.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/** One of the soak's callers. It picks a mode, does a few things on the connection, and hangs up, often rudely. */
final class SoakCaller {
    private static final int PAUSE_MILLIS = 40;
    private static final List<TrafficMode> MODES = List.of(TrafficMode.values());

    /** What all the callers have seen. */
    static final class Tally {
        final Multiset<String> events = ConcurrentHashMultiset.create();
        final Set<String> denied = ConcurrentHashMap.newKeySet();
        final Queue<String> faults = new ConcurrentLinkedQueue<>();

        /** Odd while the origin is restarting. */
        final AtomicInteger outages = new AtomicInteger();
    }

    private final MeasureSetup setup;
    private final Tally tally;
    private final int sandbox;
    private final Random random;
    private Connection connection;
    private int outagesBefore;

    SoakCaller(MeasureSetup setup, Tally tally, int seed) {
        this.setup = setup;
        this.tally = tally;
        this.sandbox = 1 + seed / 2;
        this.random = new Random(seed);
    }

    void callUntil(Instant end) {
        while (Instant.now().isBefore(end)) {
            TrafficMode mode = MODES.get(random.nextInt(MODES.size()));
            try (Connection opened = setup.connect(sandbox, mode)) {
                connection = opened;
                boolean usable = true;
                for (int left = random.nextInt(12); left > 0 && usable; left--) {
                    usable = step();
                    Figures.sleep(random.nextInt(2 * PAUSE_MILLIS));
                }
                connection.drop(random.nextBoolean());
            } catch (SocketTimeoutException e) {
                tally.faults.add(mode + ": " + e + " at "
                        + Arrays.asList(e.getStackTrace()).subList(1, 4));
            } catch (IOException e) {
                tally.events.add("connections cut");
                Figures.sleep(PAUSE_MILLIS);
            }
        }
    }

    /** Says whether the connection can carry more. */
    private boolean step() throws IOException {
        outagesBefore = tally.outages.get();
        Exchange exchange = connection.exchange();
        return switch (random.nextInt(10)) {
            case 0 -> download(exchange);
            case 1 -> upload(exchange);
            case 2 -> listen(exchange);
            default -> connection.mode == TrafficMode.RELAY ? upload(exchange) : call(exchange);
        };
    }

    private boolean call(Exchange exchange) throws IOException {
        String tool = List.of("read_file", "delete_record", "search").get(random.nextInt(3));
        String id = UUID.randomUUID().toString();
        if (tool.equals("delete_record")) {
            tally.denied.add(id);
        }
        String text = Stage.call(tool, "{\"text\":\"" + "x".repeat(size()) + "\"}");
        boolean packed = random.nextInt(8) == 0;
        byte[] body = packed ? BodyLimitsScenario.gzip(text) : text.getBytes(UTF_8);
        exchange.begin(
                "/mcp",
                random.nextBoolean() ? body.length : -1,
                "x-call",
                id,
                "content-encoding",
                packed ? "gzip" : "identity");
        if (sometimes()) {
            exchange.send(body, random.nextInt(body.length));
            return hangUp(exchange);
        }
        exchange.send(body, body.length);
        exchange.end();
        if (sometimes()) {
            return hangUp(exchange);
        }
        Exchange.Reply reply;
        try {
            reply = exchange.reply();
        } catch (IOException e) {
            expect(originWasDown(), tool + " got " + e);
            throw e;
        }
        if (reply.status() == 403) {
            tally.denied.add(id);
            tally.events.add("denied calls");
            expect(!tool.equals("read_file"), "read_file was denied");
        } else if (reply.equals(MeasureSetup.intact(body))) {
            tally.events.add("allowed calls");
        } else {
            expect(reply.status() == 502 && originWasDown(), tool + " got " + reply);
        }
        return true;
    }

    private boolean download(Exchange exchange) throws IOException {
        int size = 4 * size();
        exchange.get("/bytes/" + size);
        if (random.nextInt(3) == 0) {
            return hangUp(exchange);
        }
        int status = exchange.status();
        String digest = exchange.digest(false);
        expect(status != 200 || digest.equals(Payload.digest(size)), "a download of " + size + " came as " + digest);
        tally.events.add("downloads");
        return true;
    }

    private boolean upload(Exchange exchange) throws IOException {
        int size = 1 + 2 * size();
        exchange.begin("/upload", random.nextBoolean() ? size : -1);
        for (Payload payload = new Payload(size); payload.hasNext(); ) {
            exchange.send(payload.next());
            if (sometimes()) {
                return hangUp(exchange);
            }
        }
        Exchange.Reply reply = exchange.end().reply();
        expect(reply.status() != 200 || reply.text().equals(Payload.digest(size)), "an upload got " + reply);
        tally.events.add("uploads");
        return true;
    }

    /** In HTTP/2 the stream is left open beside the calls that follow. */
    private boolean listen(Exchange exchange) throws IOException {
        exchange.get("/events").status();
        tally.events.add("event streams");
        return connection.mode.http2;
    }

    private boolean hangUp(Exchange exchange) {
        Figures.sleep(random.nextInt(8));
        tally.events.add("hang-ups");
        boolean streamOnly = random.nextBoolean();
        if (streamOnly) {
            exchange.cancel();
        } else {
            connection.drop(random.nextBoolean());
        }
        return streamOnly && connection.mode.http2;
    }

    /** From nothing to half a MiB, each power of two as likely as the next. */
    private int size() {
        return random.nextInt(1 << random.nextInt(20));
    }

    private boolean sometimes() {
        return random.nextInt(12) == 0;
    }

    private boolean originWasDown() {
        return outagesBefore % 2 == 1 || tally.outages.get() != outagesBefore;
    }

    private void expect(boolean right, String otherwise) {
        if (!right) {
            tally.faults.add(connection.mode + ": " + otherwise);
        }
    }
}

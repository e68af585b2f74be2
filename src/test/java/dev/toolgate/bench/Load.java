package dev.toolgate.bench;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import javax.net.ssl.SSLException;

/** Keeps 32 calls going against one contender, as fast as it answers or at a fixed rate. */
final class Load implements AutoCloseable {
    private static final int WIDTH = 32;
    private static final int STREAMS_PER_CONNECTION = 8;

    private final EventLoop loop;
    private final Lines lines;
    private final Scenario scenario;
    private final List<Channel> connections = new ArrayList<>();

    Load(EventLoop loop, Contender contender, Scenario scenario, int originPort) throws SSLException {
        this.loop = loop;
        this.scenario = scenario;
        lines = new Lines(loop, contender, scenario, originPort);
        int count = scenario == Scenario.HANDSHAKE
                ? 0
                : scenario == Scenario.HTTP2 ? WIDTH / STREAMS_PER_CONNECTION : WIDTH;
        for (int i = 0; i < count; i++) {
            connections.add(lines.open().join());
        }
    }

    /**
     * The latency of each call, in nanoseconds. At a fixed rate it counts from when the call was due, so that a stall
     * shows in every call that it held up.
     *
     * @param rate 0 for as fast as possible
     */
    long[] run(Duration length, double rate) {
        LongStream.Builder latencies = LongStream.builder();
        long start = System.nanoTime();
        long gap = rate == 0 ? 0 : (long) (1e9 / rate);
        CompletableFuture.allOf(IntStream.range(0, WIDTH)
                        .mapToObj(index -> {
                            Caller caller = new Caller(
                                    index, gap * WIDTH, start + length.toNanos(), latencies, new CompletableFuture<>());
                            loop.execute(() -> caller.callAt(start + gap * index));
                            return caller.done();
                        })
                        .toArray(CompletableFuture<?>[]::new))
                .orTimeout(length.toSeconds() + 60, TimeUnit.SECONDS)
                .join();
        return latencies.build().toArray();
    }

    private CompletableFuture<Void> call(int index) {
        if (scenario == Scenario.HANDSHAKE) {
            return lines.open()
                    .thenCompose(channel -> lines.call(channel).whenComplete((ok, failure) -> channel.close()));
        }
        return lines.call(connections.get(index % connections.size()));
    }

    private final class Caller {
        private final int index;
        private final long period;
        private final long end;
        private final LongStream.Builder latencies;
        private final CompletableFuture<Void> done;

        Caller(int index, long period, long end, LongStream.Builder latencies, CompletableFuture<Void> done) {
            this.index = index;
            this.period = period;
            this.end = end;
            this.latencies = latencies;
            this.done = done;
        }

        CompletableFuture<Void> done() {
            return done;
        }

        void callAt(long due) {
            long now = System.nanoTime();
            if (due - end >= 0 || now - end >= 0) {
                done.complete(null);
            } else if (due - now > 0) {
                loop.schedule(() -> callAt(due), due - now, TimeUnit.NANOSECONDS);
            } else {
                call(index).whenComplete((ok, failure) -> {
                    long replied = System.nanoTime();
                    if (failure == null) {
                        latencies.add(replied - due);
                        callAt(period == 0 ? replied : due + period);
                    } else {
                        done.completeExceptionally(failure);
                    }
                });
            }
        }
    }

    @Override
    public void close() {
        connections.forEach(connection -> connection.close().awaitUninterruptibly());
    }
}

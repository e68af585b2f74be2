package dev.toolgate.bench;

import com.google.common.base.Preconditions;
import com.google.common.math.Quantiles;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;

/** One contender's part in a round. It comes in short turns, so that a change in the machine's speed hits all alike. */
final class Trial implements AutoCloseable {
    private static final Duration TURN = Duration.ofMillis(150);
    private static final Duration PACED = Duration.ofSeconds(1);

    final Contender contender;
    private final Arena arena;
    private final Scenario scenario;
    private final Load load;
    private final Duration cpuBefore;
    private long calls;
    private long nanos;

    Trial(EventLoop loop, Arena arena, Contender contender, Scenario scenario) throws IOException {
        this.arena = arena;
        this.contender = contender;
        this.scenario = scenario;
        load = new Load(loop, contender, scenario, arena.port("origin"));
        load.run(TURN, 0); // opens the connections to the origin
        cpuBefore = contender.cpu();
    }

    /** Calls at full speed, and checks that just the allowed calls reached the origin. */
    void takeTurn() throws IOException {
        long requests = arena.originRequests();
        long start = System.nanoTime();
        int made = load.run(TURN, 0).length;
        nanos += System.nanoTime() - start;
        calls += made;
        long arrived = arena.originRequests() - requests - 1;
        Preconditions.checkState(
                arrived == (scenario == Scenario.DENIED ? 0 : made),
                "%s of %s calls through %s arrived",
                arrived,
                made,
                contender.name());
    }

    /** Ends with a second at a fixed rate. CPU time includes what the contender did between its turns. */
    Sample finish() {
        double cpuPerCall = contender.cpu().minus(cpuBefore).toNanos() / 1e3 / calls;
        double resident = contender.residentMebibytes();
        double perSecond = calls * 1e9 / nanos;
        double rate = Math.min(scenario.rate, perSecond / 2);
        load.run(TURN, 0); // connections to the origin may have closed while the others finished
        Map<Integer, Double> latency = Quantiles.percentiles().indexes(50, 99).compute(load.run(PACED, rate));
        return new Sample(perSecond, cpuPerCall, rate, latency.get(50) / 1e3, latency.get(99) / 1e3, resident);
    }

    @Override
    public void close() {
        load.close();
    }
}

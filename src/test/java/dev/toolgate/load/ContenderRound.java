package dev.toolgate.load;

import com.google.common.base.Preconditions;
import com.google.common.primitives.Longs;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** One contender's part in a round. It comes in short turns, so that a change in the machine's speed hits all alike. */
final class ContenderRound implements AutoCloseable {
    private static final Duration TURN = Duration.ofMillis(150);
    private static final Duration PACED = Duration.ofSeconds(1);

    /** Times are in microseconds, and latency is at {@code rate} calls a second. */
    record Sample(
            double callsPerSecond,
            double cpuPerCall,
            double enforcerCpuPerCall,
            double rate,
            double median,
            double p99,
            double residentMib) {}

    final Contender contender;
    private final BenchSetup setup;
    private final Workload workload;
    private final LoadGenerator load;
    private final Duration cpuBefore;
    private final Duration enforcerCpuBefore;
    private long calls;
    private long nanos;

    ContenderRound(EventLoop loop, BenchSetup setup, Contender contender, Workload workload) throws IOException {
        this.setup = setup;
        this.contender = contender;
        this.workload = workload;
        load = new LoadGenerator(loop, contender, workload, setup.port("origin"));
        load.run(TURN, 0); // opens the connections to the origin
        cpuBefore = contender.process().cpu();
        enforcerCpuBefore = contender.enforcerCpu();
    }

    /** Calls at full speed, and checks that just the allowed calls reached the origin. */
    void takeTurn() throws IOException {
        long requests = setup.originRequests();
        long start = System.nanoTime();
        int made = load.run(TURN, 0).length;
        nanos += System.nanoTime() - start;
        calls += made;
        long arrived = setup.originRequests() - requests - 1;
        Preconditions.checkState(
                arrived == (workload == Workload.DENIED ? 0 : made),
                "%s of %s calls through %s arrived",
                arrived,
                made,
                contender.name());
    }

    /** Ends with a second at a fixed rate. CPU time includes what the contender did between its turns. */
    Sample finish() throws IOException {
        double cpuPerCall = contender.process().cpu().minus(cpuBefore).toNanos() / 1e3 / calls;
        double enforcerCpuPerCall =
                contender.enforcerCpu().minus(enforcerCpuBefore).toNanos() / 1e3 / calls;
        double resident = contender.process().residentMib()
                + (contender.enforcer() == null ? 0 : contender.enforcer().residentMib());
        double perSecond = calls * 1e9 / nanos;
        double rate = Math.min(workload.rate, perSecond / 2);
        load.run(TURN, 0); // connections to the origin may have closed while the others finished
        List<Long> latencies = Longs.asList(load.run(PACED, rate));
        return new Sample(
                perSecond,
                cpuPerCall + enforcerCpuPerCall,
                enforcerCpuPerCall,
                rate,
                Figures.percentile(50, latencies) / 1e3,
                Figures.percentile(99, latencies) / 1e3,
                resident);
    }

    @Override
    public void close() {
        load.close();
    }
}

package dev.toolgate.load;

import io.netty.channel.EventLoop;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Times a new gateway under full load on one core, until a small call costs it at most a fifth more than it costs a
 * warm one. The two take turns, and the new one is stopped in between, so that its compiler gains no time.
 */
final class WarmUpTime {
    private static final int SECONDS = 40;
    private static final double NEARLY_WARM = 1.2;

    private WarmUpTime() {}

    static void report(EventLoop loop, BenchSetup setup, Path launcher, Contender warm) throws IOException {
        Contender cold = setup.startGateway("cold", launcher, setup.guard());
        List<Double> ratios = new ArrayList<>();
        try (LoadGenerator coldLoad = new LoadGenerator(loop, cold, Workload.SMALL, setup.port("origin"));
                LoadGenerator warmLoad = new LoadGenerator(loop, warm, Workload.SMALL, setup.port("origin"))) {
            for (int second = 0; second < SECONDS; second++) {
                double cost = cost(cold, coldLoad, Duration.ofSeconds(1));
                signal(setup, cold, "STOP");
                ratios.add(cost / cost(warm, warmLoad, Duration.ofMillis(400)));
                signal(setup, cold, "CONT");
            }
        } finally {
            cold.process().close();
        }
        // The median of five, as one second is noisy.
        int seconds = 0;
        while (seconds + 5 <= SECONDS && Figures.percentile(50, ratios.subList(seconds, seconds + 5)) > NEARLY_WARM) {
            seconds++;
        }
        System.out.printf(
                "%nWithin a fifth of its warm cost after %s s. Its cost in each second, as a multiple: %s.%n",
                seconds + 5 > SECONDS ? "over " + SECONDS : seconds + 2,
                String.join(" ", ratios.stream().map("%.1f"::formatted).toList()));
    }

    private static double cost(Contender gateway, LoadGenerator load, Duration length) {
        Duration before = gateway.process().cpu();
        int calls = load.run(length, 0).length;
        return (double) gateway.process().cpu().minus(before).toNanos() / calls;
    }

    private static void signal(BenchSetup setup, Contender gateway, String name) throws IOException {
        ChildProcess.run(
                setup.folder.resolve("kill.out"),
                List.of(
                        "sh",
                        "-c",
                        "kill -%s %d".formatted(name, gateway.process().process.pid())));
    }
}

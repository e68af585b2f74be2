package dev.toolgate.load;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Times the packaged gateway from its start to its line that says "ready", against {@code java -version}. */
final class StartTime {
    private static final int ROUNDS = 7;

    private StartTime() {}

    static void report(BenchSetup setup, Path launcher) throws IOException {
        String java =
                launcher.toAbsolutePath().resolveSibling("../runtime/bin/java").toString();
        double first = millisToReady(setup, launcher);
        List<Double> bare = new ArrayList<>();
        List<Double> ready = new ArrayList<>();
        List<Double> ratios = new ArrayList<>();
        for (int round = 0; round < ROUNDS; round++) {
            long start = System.nanoTime();
            ChildProcess.run(setup.folder.resolve("java.out"), BenchSetup.onCore(0, List.of(java, "-version")));
            bare.add(Figures.millisSince(start));
            ready.add(millisToReady(setup, launcher));
            ratios.add(ready.get(round) / bare.get(round));
        }
        System.out.printf(
                "Start to ready: %s ms, or %.0f when it makes its CA. java -version: %s ms. Ratio: %s.%n%n",
                Figures.spread(ready, "%.0f"), first, Figures.spread(bare, "%.0f"), Figures.spread(ratios, "%.1f"));
    }

    private static double millisToReady(BenchSetup setup, Path launcher) throws IOException {
        long start = System.nanoTime();
        Contender gateway = setup.startGateway("start", launcher);
        double millis = Figures.millisSince(start);
        gateway.process().close();
        return millis;
    }
}

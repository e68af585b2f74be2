package dev.toolgate.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Preconditions;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Times the packaged gateway from its start to its line that says "ready", against {@code java -version}. */
final class StartUp {
    private static final int ROUNDS = 7;

    private StartUp() {}

    static void report(Arena arena, Path java) throws IOException, InterruptedException {
        double first = time(arena.serve("start"), "ready");
        double[] bare = new double[ROUNDS];
        double[] ready = new double[ROUNDS];
        double[] ratios = new double[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            bare[round] = time(List.of(java.toString(), "-version"), null);
            ready[round] = time(arena.serve("start"), "ready");
            ratios[round] = ready[round] / bare[round];
        }
        System.out.printf(
                "Start to ready: %s ms, or %.0f when it makes its CA. java -version: %s ms. Ratio: %s.%n%n",
                Sample.spread(ready, "%.0f"), first, Sample.spread(bare, "%.0f"), Sample.spread(ratios, "%.1f"));
    }

    /** Milliseconds until the command prints that word, or with none, until it ends. */
    private static double time(List<String> command, String word) throws IOException, InterruptedException {
        List<String> pinned =
                Stream.concat(Stream.of("taskset", "-c", "0"), command.stream()).toList();
        long start = System.nanoTime();
        Process process = new ProcessBuilder(pinned).redirectErrorStream(true).start();
        try (BufferedReader output = process.inputReader(UTF_8)) {
            boolean seen = output.lines().anyMatch(line -> word != null && line.contains(word));
            Preconditions.checkState(seen || (word == null && process.waitFor() == 0), "%s failed", command);
            return (System.nanoTime() - start) / 1e6;
        } finally {
            process.destroyForcibly().waitFor();
        }
    }
}

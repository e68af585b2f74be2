package dev.toolgate.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Preconditions;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Times the packaged commands on one core, against {@code java -version} on the same runtime. */
final class StartTime {
    private static final int ROUNDS = 9;

    private final Path folder;
    private final String launcher;
    private final String java;

    private StartTime(Path folder, Path launcher) {
        this.folder = folder;
        this.launcher = launcher.toAbsolutePath().toString();
        this.java =
                launcher.toAbsolutePath().resolveSibling("../runtime/bin/java").toString();
    }

    static void report(BenchSetup setup, Path launcher) throws IOException {
        StartTime times = new StartTime(setup.folder, launcher);
        String stdio = "stdio --policy=policy.yaml --label=app=agent --name=files";
        System.out.println("| Start | ms | java -version | Ratio |\n| --- | --- | --- | --- |");
        times.compare(
                "serve to ready",
                "serve --policy=policy.yaml --listen=127.0.0.1:0 --admin-listen=127.0.0.1:0",
                "ready: ");
        times.compare("run -- true", "run --policy=policy.yaml --label=app=agent -- true", null);
        times.compare("stdio to its first reply", stdio + " -- cat", "read_file");
        times.compare("the same, with an argument rule", stdio + " --policy=guard.yaml -- cat", "read_file");
        System.out.println();
    }

    /** The first start is not counted: it makes the CA, and fills the page cache. */
    private void compare(String title, String arguments, String awaited) throws IOException {
        List<Double> bare = new ArrayList<>();
        List<Double> own = new ArrayList<>();
        List<Double> ratios = new ArrayList<>();
        millis(launcher, arguments, awaited);
        for (int round = 0; round < ROUNDS; round++) {
            bare.add(millis(java, "-version", null));
            own.add(millis(launcher, arguments, awaited));
            ratios.add(own.get(round) / bare.get(round));
        }
        System.out.printf(
                "| %s | %s | %s | %s |%n",
                title, Figures.spread(own, "%.0f"), Figures.spread(bare, "%.0f"), Figures.spread(ratios, "%.1f"));
    }

    /** Until the program prints the awaited text, or with none, until it has ended well. */
    private double millis(String program, String arguments, String awaited) throws IOException {
        List<String> command = new ArrayList<>(List.of(arguments.split(" ")));
        command.add(0, program);
        long start = System.nanoTime();
        Process process = new ProcessBuilder(BenchSetup.onCore(0, command))
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        try (BufferedReader output = process.inputReader(UTF_8)) {
            if (arguments.startsWith("stdio")) {
                process.outputWriter(UTF_8)
                        .append(
                                "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"read_file\",")
                        .append(
                                "\"arguments\":{\"path\":\"/workspace\"},\"_meta\":{\"io.modelcontextprotocol/protocolVersion\":\"2026-07-28\"}}}\n")
                        .flush();
            }
            boolean done = output.lines().anyMatch(line -> awaited != null && line.contains(awaited))
                    || (awaited == null && process.onExit().join().exitValue() == 0);
            Preconditions.checkState(done, "%s failed", command);
            return Figures.millisSince(start);
        } finally {
            process.destroy();
            process.onExit().join();
        }
    }
}

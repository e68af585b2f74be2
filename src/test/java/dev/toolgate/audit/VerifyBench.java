package dev.toolgate.audit;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.toolgate.audit.chain.Chain;
import dev.toolgate.audit.chain.Finding;
import dev.toolgate.audit.chain.Signer;
import dev.toolgate.audit.chain.Verifier;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Run by {@code scripts/bench-verify}. Times are this thread's CPU time, in user and system mode together. */
final class VerifyBench {
    /** What a gateway that makes 15,000 small calls a second writes every 20 ms. */
    private static final int BATCH = 300;

    private static final int ROUNDS = 9;
    private static final double MOST_SHARE = 0.03;
    private static final double MOST_GROWTH = 1.5;
    private static final byte[] LINE = """
            {"id":"019b7c3e-5a10-7c2b-9d41-6f0e8a2b7c55","time":"2026-01-02T03:04:05.000Z","kind":"request",\
            "source":"10.0.0.2","namespace":"agent-workloads","pod":"research-agent","scheme":"https",\
            "host":"mcp.example.com","port":443,"address":"192.0.2.7","method":"POST","path":"/mcp",\
            "reach":"no_traffic_policy","mcpMethod":"tools/call","tool":"read_file","result":"passthrough",\
            "reason":"tool_allowed","profile":"agent-workloads/research-tools","rule":"read-only-tools",\
            "policyVersion":"5f0c1d9a7be24c63","status":200,"durationMs":0.412}
            """.getBytes(UTF_8);

    private VerifyBench() {}

    public static void main(String[] arguments) throws IOException {
        long most = Long.parseLong(arguments[0]);
        double callMicros = Double.parseDouble(arguments[1]);
        Path folder = Files.createTempDirectory(Path.of("target"), "bench-verify");
        boolean kept;
        try {
            boolean isCheap = signingIsCheap(folder, Math.min(most, 150_000), callMicros);
            kept = verifyIsLinear(folder, most) && isCheap;
        } finally {
            MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
        }
        System.exit(kept ? 0 : 1);
    }

    private static boolean signingIsCheap(Path folder, long lines, double callMicros) throws IOException {
        double[] plain = new double[ROUNDS];
        double[] signed = new double[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            plain[round] = write(folder, lines, false);
            signed[round] = write(folder, lines, true);
        }
        Arrays.sort(plain);
        Arrays.sort(signed);
        double added = signed[ROUNDS / 2] - plain[ROUNDS / 2];
        System.out.printf(
                "writing a line, median of %d rounds: %.2f us unsigned, %.2f us signed%n",
                ROUNDS, plain[ROUNDS / 2], signed[ROUNDS / 2]);
        System.out.printf(
                "signing adds %.2f us, or %.1f%% of a call of %.0f us%n", added, 100 * added / callMicros, callMicros);
        return added / callMicros < MOST_SHARE;
    }

    private static boolean verifyIsLinear(Path folder, long most) throws IOException {
        write(folder, Math.min(most, 150_000), true);
        for (int warming = 0; warming < 3; warming++) {
            verify(folder);
        }
        double least = Double.MAX_VALUE;
        double each = 0;
        for (long lines : List.of(most / 100, most / 10, most)) {
            write(folder, lines, true);
            double micros = verify(folder);
            each = micros / lines;
            least = Math.min(least, each);
            System.out.printf(
                    "verify: %,11d lines in %6.2f s, %.2f us each, in a heap of %d MiB%n",
                    lines, micros / 1e6, each, Runtime.getRuntime().maxMemory() >> 20);
        }
        return each / least < MOST_GROWTH;
    }

    /** Makes a new log, and returns the microseconds for each line. */
    private static double write(Path folder, long lines, boolean signed) throws IOException {
        MoreFiles.deleteDirectoryContents(folder, RecursiveDeleteOption.ALLOW_INSECURE);
        Path file = RotatingFile.prepare(folder.resolve("decisions.jsonl"));
        RotatingFile log = new RotatingFile(
                file, Long.MAX_VALUE, signed ? new Signer(folder, () -> "", List.of()).chainOf(file) : null);
        log.sign(Chain::started);
        List<JournalEntry> batch = Collections.nCopies(BATCH, JournalEntry.inMemory(LINE, new byte[0]));
        double start = cpuMicros();
        for (long left = lines; left > 0; left -= BATCH) {
            log.write(new ArrayDeque<>(batch.subList(0, (int) Math.min(left, BATCH))));
        }
        log.sign(Chain::stopped);
        return (cpuMicros() - start) / lines;
    }

    /** Time in the kernel is left out: it depends on whether the log fits in the page cache. */
    private static double verify(Path folder) throws IOException {
        double start = userMicros();
        new Verifier(folder, null)
                .verify(
                        List.of(),
                        List.of(),
                        finding -> checkState(finding.status() == Finding.Status.WHOLE, "%s", finding));
        return userMicros() - start;
    }

    private static double userMicros() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadUserTime() / 1e3;
    }

    private static double cpuMicros() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() / 1e3;
    }
}

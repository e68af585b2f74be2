package dev.toolgate.load;

import static org.awaitility.Awaitility.await;

import com.google.common.base.Preconditions;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A process whose output goes to a log, and what Linux can tell about it. It runs in the log's folder. */
class ChildProcess implements AutoCloseable {
    final Path log;
    final Process process;

    ChildProcess(Path log, List<String> command, Map<String, String> environment) throws IOException {
        this.log = log;
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(log.getParent().toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().putAll(environment);
        process = builder.start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
    }

    /** Runs a command to its end, and returns its output. */
    static String run(Path log, List<String> command) throws IOException {
        int status =
                new ChildProcess(log, command, Map.of()).process.onExit().join().exitValue();
        String output = Files.readString(log);
        Preconditions.checkState(status == 0, "%s failed: %s", command, output);
        return output;
    }

    /** Polls often, so that a start can be timed. */
    final void awaitReady(Callable<Boolean> ready) {
        await().atMost(Duration.ofMinutes(2))
                .pollInterval(Duration.ofMillis(5))
                .ignoreExceptionsInstanceOf(ConnectException.class)
                .until(() -> {
                    Preconditions.checkState(
                            process.isAlive(), "stopped, with this in %s: %s", log, Files.readString(log));
                    return ready.call();
                });
    }

    /** User and system time of all its threads and workers. */
    Duration cpu() {
        return withWorkers()
                .map(each -> each.info().totalCpuDuration().orElseThrow())
                .reduce(Duration.ZERO, Duration::plus);
    }

    long residentMib() throws IOException {
        return statusMib("VmRSS");
    }

    long peakResidentMib() throws IOException {
        return statusMib("VmHWM");
    }

    long openFiles() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("/proc/" + process.pid() + "/fd"))) {
            return files.count();
        }
    }

    private long statusMib(String field) throws IOException {
        long kib = 0;
        for (ProcessHandle each : withWorkers().toList()) {
            kib += number(field + ":\\s+(\\d+)", Files.readString(Path.of("/proc/" + each.pid() + "/status")));
        }
        return Math.round(kib / 1024.0);
    }

    private Stream<ProcessHandle> withWorkers() {
        return Stream.concat(Stream.of(process.toHandle()), process.descendants());
    }

    /** The pattern's first group. */
    static long number(String pattern, String text) {
        Matcher found = Pattern.compile(pattern).matcher(text);
        Preconditions.checkState(found.find(), "no %s in %s", pattern, text);
        return Long.parseLong(found.group(1));
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}

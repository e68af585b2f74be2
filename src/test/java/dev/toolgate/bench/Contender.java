package dev.toolgate.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;

/**
 * A running proxy.
 *
 * @param forward whether callers reach it with CONNECT, rather than taking it for the server
 * @param judges whether it applies the tool list
 */
record Contender(String name, Process process, int port, int relayPort, boolean forward, boolean judges) {
    InetSocketAddress address(Scenario scenario) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), scenario == Scenario.RELAYED ? relayPort : port);
    }

    /** User and system time of all its threads and workers. */
    Duration cpu() {
        return processes()
                .map(each -> each.info().totalCpuDuration().orElseThrow())
                .reduce(Duration.ZERO, Duration::plus);
    }

    double residentMebibytes() {
        return processes().mapToDouble(Contender::residentMebibytes).sum();
    }

    private Stream<ProcessHandle> processes() {
        return Stream.concat(Stream.of(process.toHandle()), process.descendants());
    }

    private static double residentMebibytes(ProcessHandle process) {
        try (Stream<String> lines = Files.lines(Path.of("/proc/" + process.pid() + "/status"))) {
            return lines.filter(line -> line.startsWith("VmRSS"))
                            .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                            .sum()
                    / 1024.0;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

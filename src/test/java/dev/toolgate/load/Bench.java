package dev.toolgate.load;

import com.google.common.base.Preconditions;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import dev.toolgate.load.ContenderRound.Sample;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Function;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Compares the packaged gateway with its peers, in alternating rounds, and prints Markdown. */
@Command(name = "scripts/bench", mixinStandardHelpOptions = true)
public final class Bench implements Callable<Integer> {
    @Option(names = "--toolgate", required = true, description = "The packaged bin/toolgate.")
    Path toolgate;

    @Option(names = "--baseline", description = "The bin/toolgate of another packaged build, to add as a contender.")
    Path baseline;

    @Option(
            names = "--contenders",
            split = ",",
            defaultValue = "toolgate,haproxy,haproxy+log,envoy",
            description = "Also nginx, mitmproxy and envoy+toolgate. Default: ${DEFAULT-VALUE}")
    List<String> names;

    @Option(names = "--scenarios", split = ",", description = "${COMPLETION-CANDIDATES}")
    List<Workload> workloads = List.of(Workload.values());

    @Option(names = "--rounds", defaultValue = "5", description = "After two that are not counted.")
    int rounds;

    @Option(names = "--turns", defaultValue = "8", description = "Of 150 ms each, for each contender in a round.")
    int turns;

    @Option(names = "--warm-up", defaultValue = "32", description = "Seconds of each scenario for the JIT compiler.")
    int warmUp;

    @Option(names = "--skip-start", description = "Leaves out the time to start and to warm up.")
    boolean skipStart;

    private final EventLoop loop = Pipelines.loops(1).next();

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Bench())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @Override
    public Integer call() throws Exception {
        try (BenchSetup setup = new BenchSetup()) {
            if (!skipStart) {
                StartTime.report(setup, toolgate);
            }
            List<Contender> contenders = new ArrayList<>();
            for (String name : names) {
                contenders.add(
                        switch (name) {
                            case "toolgate" ->
                                setup.startGateway(
                                        name,
                                        toolgate,
                                        setup.guard(),
                                        "--policy=" + setup.folder.resolve("secrets.yaml"));
                            case "envoy+toolgate" -> setup.startEnvoyAsking(name, toolgate);
                            default -> setup.startPeer(name);
                        });
            }
            List<String> columns =
                    Lists.newArrayList("Load", "Proxy", "Calls/s", "CPU µs/call", "Per CPU second, to HAProxy");
            Collections.addAll(columns, "To Envoy", "At calls/s", "Median µs", "p99 µs", "p99 to HAProxy", "MiB");
            if (baseline != null) {
                contenders.add(setup.startGateway("baseline", baseline, setup.guard()));
                columns.add("Per CPU second, to baseline");
            }
            printRow(columns);
            printRow(Collections.nCopies(columns.size(), "---"));
            for (Workload workload : workloads) {
                compare(
                        setup,
                        workload,
                        contenders.stream()
                                .filter(each -> each.supports(workload))
                                .toList());
            }
            for (Contender contender : contenders) {
                if (contender.name().equals("toolgate") && !skipStart) {
                    WarmUpTime.report(loop, setup, toolgate, contender);
                }
                if (contender.gateway() != null) {
                    boolean logged = contender.gateway().metrics().contains("toolgate_decision_log_lost_total 0.0");
                    Preconditions.checkState(logged, "the decision log of %s lost records", contender.name());
                }
            }
        }
        return 0;
    }

    private void compare(BenchSetup setup, Workload workload, List<Contender> contenders) throws IOException {
        ListMultimap<String, Sample> samples = ArrayListMultimap.create();
        for (Contender contender : contenders) {
            if (contender.gateway() != null) {
                warmUp(setup, workload, contender);
            }
        }
        round(setup, workload, contenders);
        round(setup, workload, contenders);
        for (int round = 0; round < rounds; round++) {
            round(setup, workload, round % 2 == 0 ? contenders : Lists.reverse(contenders))
                    .forEach(samples::put);
        }
        for (Contender contender : contenders) {
            String name = contender.name();
            List<Sample> own = samples.get(name);
            List<String> cells = Lists.newArrayList(
                    workload.title,
                    name,
                    spread(own, Sample::callsPerSecond, "%.0f"),
                    spread(own, Sample::cpuPerCall, "%.1f")
                            + (contender.enforcer() == null
                                    ? ""
                                    : ", of which Toolgate " + spread(own, Sample::enforcerCpuPerCall, "%.1f")),
                    ratio(samples, "haproxy", name, Sample::cpuPerCall),
                    ratio(samples, "envoy", name, Sample::cpuPerCall),
                    "" + Math.round(own.get(0).rate()),
                    spread(own, Sample::median, "%.0f"),
                    spread(own, Sample::p99, "%.0f"),
                    ratio(samples, name, "haproxy", Sample::p99),
                    spread(own, Sample::residentMib, "%.0f"));
            if (baseline != null) {
                cells.add(ratio(samples, "baseline", name, Sample::cpuPerCall));
            }
            printRow(cells);
        }
    }

    /** One contender's figure as a multiple of another's in the same round. */
    private static String ratio(
            ListMultimap<String, Sample> samples, String name, String other, Function<Sample, Double> figure) {
        List<Double> ratios = Streams.zip(
                        samples.get(name).stream().map(figure),
                        samples.get(other).stream().map(figure),
                        (own, theirs) -> own / theirs)
                .toList();
        return ratios.isEmpty() || name.equals(other) ? "" : Figures.spread(ratios, "%.2f");
    }

    private static String spread(List<Sample> samples, Function<Sample, Double> figure, String format) {
        return Figures.spread(samples.stream().map(figure).toList(), format);
    }

    private static void printRow(List<String> cells) {
        System.out.println("| " + String.join(" | ", cells) + " |");
    }

    /** Reconnects several times, or the JIT compiler would discard its work when a connection first closes. */
    private void warmUp(BenchSetup setup, Workload workload, Contender contender) throws IOException {
        int passes = 4;
        for (int pass = 0; pass < passes; pass++) {
            try (LoadGenerator load = new LoadGenerator(loop, contender, workload, setup.port("origin"))) {
                load.run(Duration.ofSeconds(warmUp).dividedBy(passes), 0);
            }
        }
    }

    private Map<String, Sample> round(BenchSetup setup, Workload workload, List<Contender> contenders)
            throws IOException {
        List<ContenderRound> parts = new ArrayList<>();
        try {
            for (Contender contender : contenders) {
                parts.add(new ContenderRound(loop, setup, contender, workload));
            }
            for (int turn = 0; turn < turns; turn++) {
                for (ContenderRound part : parts) {
                    part.takeTurn();
                }
            }
            Map<String, Sample> samples = new HashMap<>();
            for (ContenderRound part : parts) {
                samples.put(part.contender.name(), part.finish());
            }
            return samples;
        } finally {
            parts.forEach(ContenderRound::close);
        }
    }
}

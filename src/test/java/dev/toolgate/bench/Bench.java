package dev.toolgate.bench;

import com.google.common.base.Preconditions;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import io.netty.channel.EventLoop;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Compares the packaged gateway with its peers, in alternating rounds, and prints Markdown. */
@Command(name = "scripts/bench", mixinStandardHelpOptions = true)
public final class Bench implements Callable<Integer> {
    @Option(names = "--toolgate", required = true, description = "The packaged bin/toolgate.")
    String toolgate;

    @Option(names = "--contenders", split = ",", defaultValue = "toolgate,haproxy,nginx,mitmproxy")
    List<String> names;

    @Option(names = "--scenarios", split = ",", description = "${COMPLETION-CANDIDATES}")
    List<Scenario> scenarios = List.of(Scenario.values());

    @Option(names = "--rounds", defaultValue = "5", description = "After two that are not counted.")
    int rounds;

    @Option(names = "--turns", defaultValue = "12", description = "Of 150 ms each, for each contender in a round.")
    int turns;

    @Option(names = "--warm-up", defaultValue = "24", description = "Seconds of each scenario for the JIT compiler.")
    int warmUp;

    @Option(names = "--skip-start", description = "Leaves out the time from start to ready.")
    boolean skipStart;

    private final EventLoop loop = new MultiThreadIoEventLoopGroup(
                    1, new DefaultThreadFactory("load", true), EpollIoHandler.newFactory())
            .next();

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Bench())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @Override
    public Integer call() throws Exception {
        try (Arena arena = new Arena(toolgate)) {
            if (!skipStart) {
                StartUp.report(arena, Path.of(toolgate).resolveSibling("../runtime/bin/java"));
            }
            List<Contender> contenders = new ArrayList<>();
            for (String name : names) {
                contenders.add(arena.start(name));
            }
            System.out.println(
                    "| Load | Proxy | Calls/s | CPU µs/call | Per CPU second, to HAProxy | At calls/s | Median µs | p99 µs | MiB |");
            System.out.println("| --- ".repeat(9) + "|");
            for (Scenario scenario : scenarios) {
                compare(
                        arena,
                        scenario,
                        contenders.stream()
                                .filter(each -> each.judges() || scenario != Scenario.DENIED)
                                .toList());
            }
            boolean logged = !names.contains("toolgate")
                    || arena.get("admin", "/metrics").contains("toolgate_decision_log_lost_total 0.0");
            Preconditions.checkState(logged, "the decision log lost records");
        }
        return 0;
    }

    private void compare(Arena arena, Scenario scenario, List<Contender> contenders) throws IOException {
        ListMultimap<String, Sample> samples = ArrayListMultimap.create();
        for (Contender contender : contenders) {
            if (contender.name().equals("toolgate")) {
                warmUp(arena, scenario, contender);
            }
        }
        round(arena, scenario, contenders);
        round(arena, scenario, contenders);
        for (int round = 0; round < rounds; round++) {
            round(arena, scenario, round % 2 == 0 ? contenders : Lists.reverse(contenders))
                    .forEach(samples::put);
        }
        List<Sample> haproxy = samples.get("haproxy");
        for (Contender contender : contenders) {
            List<Sample> own = samples.get(contender.name());
            double[] ratios = IntStream.range(0, haproxy.size())
                    .mapToDouble(round ->
                            haproxy.get(round).cpuPerCall() / own.get(round).cpuPerCall())
                    .toArray();
            System.out.println("| "
                    + String.join(
                            " | ",
                            scenario.title,
                            contender.name(),
                            Sample.spread(own, Sample::callsPerSecond, "%.0f"),
                            Sample.spread(own, Sample::cpuPerCall, "%.1f"),
                            ratios.length == 0 || contender.name().equals("haproxy")
                                    ? ""
                                    : Sample.spread(ratios, "%.2f"),
                            "" + Math.round(own.get(0).rate()),
                            Sample.spread(own, Sample::median, "%.0f"),
                            Sample.spread(own, Sample::p99, "%.0f"),
                            Sample.spread(own, Sample::resident, "%.0f"))
                    + " |");
        }
    }

    /** In several goes, as code that was compiled before any connection had closed would be compiled again. */
    private void warmUp(Arena arena, Scenario scenario, Contender contender) throws IOException {
        int goes = 4;
        for (int go = 0; go < goes; go++) {
            try (Load load = new Load(loop, contender, scenario, arena.port("origin"))) {
                load.run(Duration.ofSeconds(warmUp).dividedBy(goes), 0);
            }
        }
    }

    private Map<String, Sample> round(Arena arena, Scenario scenario, List<Contender> contenders) throws IOException {
        List<Trial> trials = new ArrayList<>();
        try {
            for (Contender contender : contenders) {
                trials.add(new Trial(loop, arena, contender, scenario));
            }
            for (int turn = 0; turn < turns; turn++) {
                for (Trial trial : trials) {
                    trial.takeTurn();
                }
            }
            return trials.stream().collect(Collectors.toMap(trial -> trial.contender.name(), Trial::finish));
        } finally {
            trials.forEach(Trial::close);
        }
    }
}

package dev.toolgate.load;

import com.google.common.base.Throwables;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Runs the scenarios of {@code scripts/measure}, each against a gateway of its own. */
public final class Measure {
    private interface Steps {
        void run(MeasureSetup setup) throws Exception;
    }

    private record Scenario(String name, Launch launch, Steps steps) {}

    private static final Pattern SOAK_LENGTH = Pattern.compile("soak=([1-9]\\d{0,5})");

    private Measure() {}

    public static void main(String[] arguments) {
        List<Scenario> all = List.of(
                new Scenario("transfer", Launch.USUAL, TransferScenario::run),
                new Scenario("streams", Launch.USUAL, IdleStreamsScenario::run),
                new Scenario("bodies", Launch.USUAL, BodyLimitsScenario::run),
                new Scenario("greedy", Launch.USUAL, GreedyScenario::run),
                new Scenario("audit", Launch.USUAL, AuditScenario::run),
                new Scenario("neighbours-stream", NeighbourScenarios.CHART, NeighbourScenarios::lineFeeds),
                new Scenario("neighbours-replies", NeighbourScenarios.CHART, NeighbourScenarios::largeReplies),
                new Scenario("neighbours-hellos", NeighbourScenarios.MANY_HOSTS, NeighbourScenarios::hellos),
                new Scenario("neighbours-files", NeighbourScenarios.FEW_FILES, NeighbourScenarios::idleConnections),
                new Scenario("neighbours-log", NeighbourScenarios.SMALL_LOG, NeighbourScenarios::denials),
                new Scenario("neighbours-counts", NeighbourScenarios.CHART, NeighbourScenarios::toolNames),
                new Scenario("neighbours-policies", NeighbourScenarios.CHART, NeighbourScenarios::policyFiles),
                soak(600));
        List<Scenario> chosen = arguments.length == 0
                ? all
                : Arrays.stream(arguments)
                        .flatMap(name -> find(name, all).stream())
                        .toList();
        boolean kept = true;
        for (Scenario scenario : chosen) {
            kept &= run(scenario);
        }
        System.exit(kept ? 0 : 1);
    }

    private static Scenario soak(int seconds) {
        return new Scenario(
                "soak",
                Launch.USUAL.withJavaOptions("-Dio.netty.leakDetection.level=paranoid"),
                setup -> new SoakScenario(setup, Duration.ofSeconds(seconds)).run());
    }

    /** A name also stands for the scenarios that begin with it and a hyphen. */
    private static List<Scenario> find(String name, List<Scenario> all) {
        Matcher length = SOAK_LENGTH.matcher(name);
        if (length.matches()) {
            return List.of(soak(Integer.parseInt(length.group(1))));
        }
        List<Scenario> found = all.stream()
                .filter(each -> (each.name() + "-").startsWith(name + "-"))
                .toList();
        if (found.isEmpty()) {
            System.err.println("measure: no scenario is called " + name + "; there are "
                    + all.stream().map(Scenario::name).collect(Collectors.joining(", ")) + " and soak=SECONDS");
            System.exit(2);
        }
        return found;
    }

    private static boolean run(Scenario scenario) {
        Path folder = Path.of("target", "measure", scenario.name());
        System.out.println(scenario.name() + " (logs in " + folder + ")");
        try (MeasureSetup setup = new MeasureSetup(folder, scenario.launch())) {
            scenario.steps().run(setup);
            return setup.conclude();
        } catch (Exception e) {
            System.out.println("  BROKEN  " + Throwables.getStackTraceAsString(e));
            return false;
        }
    }
}

package dev.toolgate.load;

import com.google.common.base.Throwables;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Runs the scenarios of {@code scripts/measure}, each against a gateway of its own. */
public final class Measure {
    private interface Steps {
        void run(MeasureSetup setup) throws Exception;
    }

    private record Scenario(String name, String javaOptions, Steps steps) {}

    private static final Pattern SOAK_LENGTH = Pattern.compile("soak=([1-9]\\d{0,5})");

    private Measure() {}

    public static void main(String[] arguments) {
        List<Scenario> all = List.of(
                new Scenario("transfer", "", TransferScenario::run),
                new Scenario("streams", "", IdleStreamsScenario::run),
                new Scenario("bodies", "", BodyLimitsScenario::run),
                new Scenario("greedy", "", GreedyScenario::run),
                new Scenario("audit", "", AuditScenario::run),
                soak(600));
        List<Scenario> chosen = arguments.length == 0
                ? all
                : Arrays.stream(arguments).map(name -> find(name, all)).toList();
        boolean kept = true;
        for (Scenario scenario : chosen) {
            kept &= run(scenario);
        }
        System.exit(kept ? 0 : 1);
    }

    private static Scenario soak(int seconds) {
        return new Scenario(
                "soak",
                "-Dio.netty.leakDetection.level=paranoid",
                setup -> new SoakScenario(setup, Duration.ofSeconds(seconds)).run());
    }

    private static Scenario find(String name, List<Scenario> all) {
        Matcher length = SOAK_LENGTH.matcher(name);
        if (length.matches()) {
            return soak(Integer.parseInt(length.group(1)));
        }
        Optional<Scenario> found =
                all.stream().filter(each -> each.name().equals(name)).findFirst();
        if (found.isEmpty()) {
            System.err.println("measure: no scenario is called " + name + "; there are "
                    + all.stream().map(Scenario::name).collect(Collectors.joining(", ")) + " and soak=SECONDS");
            System.exit(2);
        }
        return found.orElseThrow();
    }

    private static boolean run(Scenario scenario) {
        Path folder = Path.of("target", "measure", scenario.name());
        System.out.println(scenario.name() + " (logs in " + folder + ")");
        try (MeasureSetup setup = new MeasureSetup(folder, scenario.javaOptions())) {
            scenario.steps().run(setup);
            return setup.conclude();
        } catch (Exception e) {
            System.out.println("  BROKEN  " + Throwables.getStackTraceAsString(e));
            return false;
        }
    }
}

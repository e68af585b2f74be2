package dev.toolgate.load;

import com.google.common.collect.ImmutableList;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** A {@code toolgate serve} that is ready. Its state, its log and the origin's CA are in one folder. */
final class GatewayProcess extends ChildProcess {
    private static final String ORIGIN_CA = "origin-ca.pem";

    /** The heap is touched at the start, so that any growth in resident memory is growth outside it. */
    private static final String MEMORY = "-Xms256m -Xmx256m -XX:MaxDirectMemorySize=256m -XX:+AlwaysPreTouch";

    private static final Pattern READY = Pattern.compile("ready: proxy on \\S+:(\\d+), admin on \\S+:(\\d+);");

    final int proxyPort;
    private final int adminPort;

    /** @param launcher the command up to {@code serve} */
    GatewayProcess(Path folder, List<String> launcher, Map<String, String> environment, String... flags)
            throws IOException {
        super(folder.resolve("gateway.log"), serve(launcher, flags), environment);
        awaitReady(() -> READY.matcher(Files.readString(log)).find());
        MatchResult ready =
                READY.matcher(Files.readString(log)).results().findFirst().orElseThrow();
        proxyPort = Integer.parseInt(ready.group(1));
        adminPort = Integer.parseInt(ready.group(2));
    }

    /** Runs this checkout's {@code ./toolgate} with capped memory. */
    static GatewayProcess capped(Path folder, String javaOptions, String... flags) throws IOException {
        return capped(folder, List.of(), javaOptions, flags);
    }

    /** @param wrapper a command that runs the rest of its arguments */
    static GatewayProcess capped(Path folder, List<String> wrapper, String javaOptions, String... flags)
            throws IOException {
        List<String> launcher = new ArrayList<>(wrapper);
        launcher.add(Path.of("toolgate").toAbsolutePath().toString());
        return new GatewayProcess(folder, launcher, Map.of("TOOLGATE_JAVA_OPTS", MEMORY + " " + javaOptions), flags);
    }

    /** Empties or makes a gateway's folder, and returns the file in it that holds the origin's CA. */
    static Path prepare(Path folder, String originCa) throws IOException {
        if (Files.exists(folder)) {
            MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
        }
        return Files.writeString(Files.createDirectories(folder).resolve(ORIGIN_CA), originCa);
    }

    private static List<String> serve(List<String> launcher, String... flags) {
        return ImmutableList.<String>builder()
                .addAll(launcher)
                .add("serve", "--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0", "--state=state")
                .add("--upstream-ca=" + ORIGIN_CA, "--allow-destination=127.0.0.1")
                .add("--resolve=" + Stage.MCP + "=127.0.0.1", "--resolve=" + Stage.OTHER + "=127.0.0.1")
                .add(flags)
                .build();
    }

    /** The heap in use after a full collection. Its histogram stays beside the log. */
    long liveHeapMib() throws IOException {
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        String histogram = run(log.resolveSibling("heap.txt"), List.of(jcmd, "" + process.pid(), "GC.class_histogram"));
        return number("Total\\s+\\d+\\s+(\\d+)", histogram) / Payload.MIB;
    }

    String metrics() throws IOException {
        return Client.get(adminPort, "/metrics");
    }

    /** How many decisions have had each reason. */
    Map<String, Long> reasons() throws IOException {
        Map<String, Long> counts = new TreeMap<>();
        Pattern.compile("(?m)^toolgate_decisions_total.*reason=\"(\\w+)\".* (\\S+)$")
                .matcher(metrics())
                .results()
                .forEach(line -> counts.merge(line.group(1), (long) Double.parseDouble(line.group(2)), Long::sum));
        return counts;
    }

    /** Netty reports a leaked buffer as an error, and an exception that nothing handled as a warning. */
    List<String> warnings() throws IOException {
        return Files.readAllLines(log).stream()
                .filter(Pattern.compile("\\b(WARN|ERROR)\\b|OutOf\\w*Memory|Exception in")
                        .asPredicate())
                .toList();
    }
}

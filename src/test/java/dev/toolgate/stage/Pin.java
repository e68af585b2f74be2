package dev.toolgate.stage;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import com.google.common.collect.MoreCollectors;
import dev.toolgate.cli.Toolgate;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One run of {@code toolgate pin}. */
public record Pin(int exitCode, String out, String err) {
    public static Pin run(Map<String, String> environment, String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int code =
                Toolgate.run(Lists.asList("pin", arguments), environment, new PrintWriter(out), new PrintWriter(err));
        return new Pin(code, out.toString(), err.toString());
    }

    /** The digest of a tool of the TLS origin on that port. */
    public static String of(Stage stage, int port, String tool, String... flags) {
        List<String> where = List.of("https://127.0.0.1:" + port + "/mcp", "--ca=" + stage.originCa());
        Pin run = run(Map.of(), Stream.concat(where.stream(), Stream.of(flags)).toArray(String[]::new));
        assertThat(run.exitCode).as(run.err).isZero();
        return run.out
                .lines()
                .filter(line -> line.endsWith("  " + tool))
                .map(line -> line.substring(0, line.indexOf(' ')))
                .collect(MoreCollectors.onlyElement());
    }
}

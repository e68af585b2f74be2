package dev.toolgate.sandbox.lockdown;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.toolgate.cli.Toolgate;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** One run of {@code toolgate lockdown}. */
record Lockdown(int exitCode, String output, String errors) {
    /** @param flags separated by spaces */
    static Lockdown run(Path policy, String flags) {
        List<String> arguments = new ArrayList<>(List.of("lockdown", "--policy=" + policy));
        Splitter.on(' ').split(flags).forEach(arguments::add);
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exitCode = Toolgate.run(arguments, Map.of(), new PrintWriter(out), new PrintWriter(err));
        return new Lockdown(exitCode, out.toString(), err.toString());
    }

    static String trafficPolicy(String name, String spec) {
        return """
                ---
                apiVersion: agents.kruise.io/v1alpha1
                kind: TrafficPolicy
                metadata: {name: %s, namespace: agents}
                spec:
                  selector: {matchLabels: {app: research}}
                """.formatted(name) + spec.indent(2);
    }

    String rules() {
        assertThat(exitCode).as(errors).isZero();
        return output;
    }
}

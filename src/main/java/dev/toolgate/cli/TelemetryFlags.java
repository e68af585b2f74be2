package dev.toolgate.cli;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Ascii;
import com.google.common.io.Closer;
import dev.toolgate.telemetry.Telemetry;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Option;

/** What OpenTelemetry's own variables cannot say. */
final class TelemetryFlags {
    private static final List<String> SWITCHES = List.of(
            "OTEL_EXPORTER_OTLP_ENDPOINT",
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
            "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT",
            "OTEL_TRACES_EXPORTER",
            "OTEL_LOGS_EXPORTER");

    @Option(
            names = "--otel-arguments",
            description =
                    "Adds each tool call's arguments to OpenTelemetry's spans and log records, cut to 4,096 characters and without the credentials that can be recognised. OTEL_EXPORTER_OTLP_ENDPOINT turns OpenTelemetry on.")
    boolean arguments;

    @Option(
            names = "--otel-forced-spans",
            paramLabel = "N",
            defaultValue = "600",
            description =
                    "How many OpenTelemetry spans a minute each caller can have sampled by its traceparent. The rest are sampled as if they had none. Default: ${DEFAULT-VALUE}")
    int forcedSpans;

    Map<String, String> environment = System.getenv();

    /** Null if it is off. The variables may be meant for another program, such as the agent, so a bad one is no reason to stop. */
    @Nullable
    Telemetry start(Closer parts) {
        if (!isOn()) {
            return null;
        }
        try {
            return parts.register(new Telemetry(environment, arguments, forcedSpans));
        } catch (IllegalArgumentException e) {
            LoggerFactory.getLogger(TelemetryFlags.class).error("OpenTelemetry is off: {}", e.getMessage());
            return null;
        }
    }

    /** Whether a variable names an endpoint or an exporter. */
    private boolean isOn() {
        checkArgument(forcedSpans >= 0, "--otel-forced-spans cannot be negative");
        if (Ascii.equalsIgnoreCase(variable("OTEL_SDK_DISABLED"), "true")
                || (variable("OTEL_TRACES_EXPORTER").equals("none")
                        && variable("OTEL_LOGS_EXPORTER").equals("none"))) {
            return false;
        }
        for (String name : SWITCHES) {
            if (!variable(name).isEmpty()
                    && !(name.endsWith("_EXPORTER") && variable(name).equals("none"))) {
                return true;
            }
        }
        return false;
    }

    private String variable(String name) {
        return environment.getOrDefault(name, "").strip();
    }
}

package dev.toolgate.telemetry;

import dev.toolgate.admin.Metrics;
import dev.toolgate.enforce.Caller;
import dev.toolgate.enforce.DecisionSink;
import dev.toolgate.enforce.Trace;
import dev.toolgate.policy.decision.AuditTrigger;
import dev.toolgate.policy.decision.DecisionRecord;
import io.opentelemetry.api.logs.Severity;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.autoconfigure.AutoConfiguredOpenTelemetrySdk;
import java.io.Closeable;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.slf4j.LoggerFactory;

/** The OpenTelemetry SDK, as the {@code OTEL_*} variables configure it. Nothing that it offers waits for a collector. */
public final class Telemetry implements Closeable {
    private static final int SHUTDOWN_SECONDS = 2;

    private final Backlog spans = new Backlog();
    private final Backlog logs = new Backlog();
    private final SamplingBudget budget;
    private final OpenTelemetrySdk sdk;
    private final DecisionTraces traces;

    /**
     * @param arguments whether a tool's arguments are exported
     * @param forcedSpans how many spans a minute one caller's trace context can have sampled
     * @throws IllegalArgumentException if a variable has a bad value
     */
    public Telemetry(Map<String, String> environment, boolean arguments, int forcedSpans) {
        SdkMessages.toOwnLog();
        budget = new SamplingBudget(forcedSpans);
        sdk = new SdkSettings(environment)
                .build(AutoConfiguredOpenTelemetrySdk.builder()
                        .disableShutdownHook() // it would wait for a dead collector, and may print to standard output
                        .setComponentLoader(GrpcSenders.LOADER)
                        .addSamplerCustomizer((sampler, config) -> budget.bounding(sampler))
                        .addSpanExporterCustomizer(spans::feeding)
                        .addLogRecordExporterCustomizer(logs::feeding));
        traces = new DecisionTraces(sdk, spans, logs, arguments);
    }

    /** That sink, with each of its decisions traced. */
    public DecisionSink tracing(DecisionSink sink) {
        return new DecisionSink() {
            @Override
            public Trace newTrace(Caller caller, Instant began) {
                return traces.start(caller, began);
            }

            @Override
            public void record(DecisionRecord record, List<AuditTrigger> audits) {
                sink.record(record, audits);
            }

            @Override
            public InFlight open(DecisionRecord unanswered, List<AuditTrigger> audits) {
                return sink.open(unanswered, audits);
            }

            @Override
            public void announce(DecisionRecord pending, List<AuditTrigger> audits) {
                sink.announce(pending, audits);
            }
        };
    }

    /** Sends a log record with that event name and body. A flood of decisions cannot crowd it out. Any thread may call. */
    public void event(String name, String jsonLine) {
        if (logs.admitAhead()) {
            sdk.getLogsBridge()
                    .get(DecisionTraces.SCOPE)
                    .logRecordBuilder()
                    .setEventName(name)
                    .setTimestamp(Instant.now())
                    .setSeverity(Severity.INFO)
                    .setBody(jsonLine)
                    .emit();
        }
    }

    public void reportTo(Metrics metrics) {
        metrics.counters(
                "toolgate_otel_exported_total",
                "Spans and log records that the collector took.",
                List.of("signal"),
                Map.of(List.of("spans"), spans::exported, List.of("logs"), logs::exported));
        metrics.counters(
                "toolgate_otel_dropped_total",
                "Spans and log records that will never reach the collector.",
                List.of("signal", "cause"),
                Map.of(
                        List.of("spans", "queue_full"), spans::refused,
                        List.of("spans", "export_failed"), spans::failed,
                        List.of("logs", "queue_full"), logs::refused,
                        List.of("logs", "export_failed"), logs::failed));
        metrics.counter(
                "toolgate_otel_sampling_limited_total",
                "Spans not sampled because their caller was over --otel-forced-spans.",
                budget::limited);
    }

    /** Sends what is waiting, if the collector is quick. No scrape follows, so what was lost is also logged. */
    @Override
    public void close() {
        sdk.shutdown().join(SHUTDOWN_SECONDS, TimeUnit.SECONDS);
        if (spans.undelivered() + logs.undelivered() > 0) {
            LoggerFactory.getLogger(Telemetry.class)
                    .warn(
                            "OpenTelemetry: not delivered since the start: {} spans, {} log records",
                            spans.undelivered(),
                            logs.undelivered());
        }
    }
}

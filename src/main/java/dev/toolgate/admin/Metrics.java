package dev.toolgate.admin;

import com.google.common.base.Ascii;
import dev.toolgate.audit.webhook.AuditCounts;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.source.PolicyHealth;
import dev.toolgate.sqlite.StoreHealth;
import io.prometheus.metrics.core.datapoints.CounterDataPoint;
import io.prometheus.metrics.core.datapoints.DistributionDataPoint;
import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.core.metrics.CounterWithCallback;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.core.metrics.Histogram;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The gateway's Prometheus metrics. Every label value comes from a fixed set, so no caller can add a series. */
public final class Metrics implements Consumer<DecisionRecord> {
    static final String CONTENT_TYPE = PrometheusTextFormatWriter.CONTENT_TYPE;

    private final PrometheusRegistry registry = new PrometheusRegistry();
    private final Counter decisions = Counter.builder()
            .name("toolgate_decisions_total")
            .help("Requests and tunnels decided.")
            .labelNames("kind", "result", "reason")
            .withoutExemplars()
            .register(registry);
    private final Counter wouldDeny = Counter.builder()
            .name("toolgate_would_deny_total")
            .help("Denials that a policy in observe mode logged and did not enforce.")
            .labelNames("reason")
            .withoutExemplars()
            .register(registry);
    private final Histogram durations = Histogram.builder()
            .name("toolgate_reply_duration_seconds")
            .help("Time until the head of the reply, or until a tunnel was opened or refused.")
            .labelNames("kind", "result")
            .classicOnly()
            .classicUpperBounds(0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)
            .withoutExemplars()
            .register(registry);

    private final @Nullable Series[][][] known =
            new Series[DecisionRecord.Kind.values().length][Result.values().length][Reason.values().length];

    private final Workers workers = new Workers();

    private record Series(CounterDataPoint decisions, DistributionDataPoint durations) {}

    public Metrics(Supplier<PolicyHealth> health, LongSupplier lostRecords) {
        GaugeWithCallback.builder()
                .name("toolgate_policies")
                .help("Objects by state. A stale or observing policy is also in force.")
                .labelNames("state")
                .callback(gauge -> {
                    PolicyHealth now = health.get();
                    gauge.call(now.inForce(), "in_force");
                    gauge.call(now.stale(), "stale");
                    gauge.call(now.observing(), "observing");
                    gauge.call(now.invalid(), "invalid");
                })
                .register(registry);
        gauge(
                "toolgate_invalid_files",
                "Policy files that cannot be read or parsed.",
                () -> health.get().invalidFiles());
        gauge("toolgate_pods", "Pods known as callers.", () -> health.get().pods());
        counter("toolgate_decision_log_lost_total", "Decisions that could not be written to the log.", lostRecords);
        counter("toolgate_thread_deaths_total", "Threads that an uncaught error ended.", Workers::uncaughtErrors);
        GaugeWithCallback.builder()
                .name("toolgate_worker_up")
                .help("0 once a thread that the gateway needs has died.")
                .labelNames("worker")
                .callback(gauge -> workers.states().forEach((name, up) -> gauge.call(up ? 1 : 0, name)))
                .register(registry);
    }

    public Workers workers() {
        return workers;
    }

    public void watch(Map<String, StoreHealth> stores) {
        GaugeWithCallback.builder()
                .name("toolgate_store_failing")
                .help("1 if the last use of a store failed.")
                .labelNames("store")
                .callback(gauge -> stores.forEach((name, store) -> gauge.call(store.isFailing() ? 1 : 0, name)))
                .register(registry);
        CounterWithCallback.builder()
                .name("toolgate_store_replaced_total")
                .help("Times that a store was found damaged or deleted, and started afresh.")
                .labelNames("store")
                .callback(counter -> stores.forEach((name, store) -> counter.call((double) store.replacements(), name)))
                .register(registry);
    }

    public void watch(AuditCounts audit) {
        GaugeWithCallback.builder()
                .name("toolgate_audit_events")
                .help("Stored audit events that are not yet delivered.")
                .labelNames("state")
                .callback(gauge -> {
                    gauge.call((double) audit.pending(), "pending");
                    gauge.call((double) audit.parked(), "parked");
                })
                .register(registry);
        gauge("toolgate_audit_store_bytes", "The part of the audit store that is in use.", audit::storeBytes);
        counter("toolgate_audit_delivered_total", "Audit events that a receiver took.", audit::delivered);
        CounterWithCallback.builder()
                .name("toolgate_audit_lost_total")
                .help("Audit events that will never be delivered.")
                .labelNames("cause")
                .callback(counter -> {
                    for (AuditCounts.Loss loss : AuditCounts.Loss.values()) {
                        counter.call((double) audit.lost(loss), Ascii.toLowerCase(loss.name()));
                    }
                })
                .register(registry);
    }

    @Override
    public void accept(DecisionRecord record) {
        Series series = seriesOf(
                record.kind(), record.decision().result(), record.decision().reason());
        series.decisions().inc();
        series.durations().observe(record.duration().toNanos() / 1e9);
        if (record.decision().wouldDeny() != null) {
            wouldDeny.labelValues(record.decision().wouldDeny().reason().code()).inc();
        }
    }

    /** A series is made on first use, and then found without hashing its labels. */
    @SuppressWarnings("EnumOrdinal")
    private Series seriesOf(DecisionRecord.Kind kind, Result result, Reason reason) {
        @Nullable Series[] byReason = known[kind.ordinal()][result.ordinal()];
        Series series = byReason[reason.ordinal()];
        if (series == null) {
            series = new Series(
                    decisions.labelValues(kind.code(), result.code(), reason.code()),
                    durations.labelValues(kind.code(), result.code()));
            byReason[reason.ordinal()] = series; // threads that race here store the same thing
        }
        return series;
    }

    /** Everything, in the Prometheus text format. */
    byte[] scrape() throws IOException {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        PrometheusTextFormatWriter.create().write(text, registry.scrape());
        return text.toByteArray();
    }

    public void counter(String name, String help, LongSupplier value) {
        CounterWithCallback.builder()
                .name(name)
                .help(help)
                .callback(counter -> counter.call((double) value.getAsLong()))
                .register(registry);
    }

    /** One counter for each list of values of those labels. */
    public void counters(String name, String help, List<String> labels, Map<List<String>, LongSupplier> series) {
        CounterWithCallback.builder()
                .name(name)
                .help(help)
                .labelNames(labels.toArray(String[]::new))
                .callback(counter -> series.forEach(
                        (values, count) -> counter.call((double) count.getAsLong(), values.toArray(String[]::new))))
                .register(registry);
    }

    public void gauge(String name, String help, LongSupplier value) {
        GaugeWithCallback.builder()
                .name(name)
                .help(help)
                .callback(gauge -> gauge.call((double) value.getAsLong()))
                .register(registry);
    }
}

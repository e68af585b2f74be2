package dev.toolgate.telemetry;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.ContextKey;
import io.opentelemetry.sdk.trace.IdGenerator;
import io.opentelemetry.sdk.trace.data.LinkData;
import io.opentelemetry.sdk.trace.samplers.Sampler;
import io.opentelemetry.sdk.trace.samplers.SamplingDecision;
import io.opentelemetry.sdk.trace.samplers.SamplingResult;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;

/**
 * Bounds the spans that a caller can have sampled, whether by the flag of its trace context or by its choice of trace
 * id. Past its budget, a span has the chance of one that came with no context.
 */
final class SamplingBudget {
    static final ContextKey<InetAddress> CALLER = ContextKey.named("toolgate-caller");

    private static final int MAX_CALLERS = 100_000;

    private final int perMinute;
    private final LongAdder limited = new LongAdder();
    private final LoadingCache<InetAddress, AtomicLong> spent = Caffeine.newBuilder()
            .maximumSize(MAX_CALLERS)
            .expireAfterWrite(Duration.ofMinutes(1))
            .executor(Runnable::run)
            .build(caller -> new AtomicLong());

    SamplingBudget(int perMinute) {
        this.perMinute = perMinute;
    }

    long limited() {
        return limited.sum();
    }

    Sampler bounding(Sampler sampler) {
        return new Sampler() {
            @Override
            public SamplingResult shouldSample(
                    Context parent,
                    String traceId,
                    String name,
                    SpanKind kind,
                    Attributes attributes,
                    List<LinkData> links) {
                SamplingResult asked = sampler.shouldSample(parent, traceId, name, kind, attributes, links);
                if (asked.getDecision() == SamplingDecision.DROP || maySample(parent)) {
                    return asked;
                }
                String anyTrace = IdGenerator.random().generateTraceId();
                SamplingResult own = sampler.shouldSample(Context.root(), anyTrace, name, kind, attributes, links);
                if (own.getDecision() == SamplingDecision.DROP) {
                    limited.increment();
                }
                return own;
            }

            @Override
            public String getDescription() {
                return "Bounded{" + sampler.getDescription() + "}";
            }
        };
    }

    private boolean maySample(Context parent) {
        InetAddress caller = parent.get(CALLER);
        return caller == null
                || !Span.fromContext(parent).getSpanContext().isValid()
                || spent.get(caller).incrementAndGet() <= perMinute;
    }
}

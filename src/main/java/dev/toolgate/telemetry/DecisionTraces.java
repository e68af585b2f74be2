package dev.toolgate.telemetry;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import com.google.common.base.Strings;
import dev.toolgate.audit.LogEntry;
import dev.toolgate.enforce.Caller;
import dev.toolgate.enforce.Trace;
import dev.toolgate.mcp.McpReader;
import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.mcp.SecretScanner;
import dev.toolgate.mcp.TraceFields;
import dev.toolgate.net.Headers;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Need;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Request;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.logs.Logger;
import io.opentelemetry.api.logs.Severity;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.SpanContext;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.propagation.TextMapGetter;
import io.opentelemetry.context.propagation.TextMapPropagator;
import java.time.Instant;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Makes one span of each request or tunnel, and one log record of each of its decisions. */
final class DecisionTraces {
    static final String SCOPE = "toolgate";

    private static final int MAX_SCANNERS = 1000;

    /** Baggage is never read: it is the caller's own text, of any size. */
    private static final TextMapGetter<TraceFields> CONTEXT = new TextMapGetter<>() {
        @Override
        @SuppressWarnings("deprecation") // it is still abstract
        public Iterable<String> keys(TraceFields fields) {
            return List.of("traceparent", "tracestate");
        }

        @Override
        public @Nullable String get(@Nullable TraceFields fields, String key) {
            return fields == null
                    ? null
                    : switch (key) {
                        case "traceparent" -> fields.traceparent();
                        case "tracestate" -> fields.tracestate();
                        default -> null;
                    };
        }
    };

    private final Tracer tracer;
    private final Logger logger;
    private final TextMapPropagator propagator;
    private final Backlog spans;
    private final Backlog logs;
    private final boolean withArguments;
    private final LoadingCache<CallerPolicy, SecretScanner> heldSecrets = Caffeine.newBuilder()
            .weakKeys()
            .maximumSize(MAX_SCANNERS)
            .executor(Runnable::run)
            .build(CallerPolicy::heldSecrets);

    DecisionTraces(OpenTelemetry sdk, Backlog spans, Backlog logs, boolean withArguments) {
        this.tracer = sdk.getTracer(SCOPE);
        this.logger = sdk.getLogsBridge().get(SCOPE);
        this.propagator = sdk.getPropagators().getTextMapPropagator();
        this.spans = spans;
        this.logs = logs;
        this.withArguments = withArguments;
    }

    Trace start(Caller caller, Instant began) {
        return new Call(caller, began);
    }

    private static TraceFields contextIn(Headers headers) {
        List<String> parents = headers.all("traceparent");
        if (parents.size() != 1) {
            return TraceFields.NONE;
        }
        String state = String.join(",", headers.all("tracestate"));
        return new TraceFields(parents.get(0), state.length() > TraceFields.MAX_CONTEXT_LENGTH ? null : state, null);
    }

    private final class Call implements Trace {
        /** A worker hands all of this over at once, and takes no lock that an event loop would wait for. */
        private record Body(ParsedBody.Message message, TraceFields fields, SecretScanner secrets) {}

        private final Caller caller;
        private final Instant began;
        private volatile @Nullable Body body;
        private TraceFields inHeaders = TraceFields.NONE;
        private @Nullable String mcpVersion;
        private @Nullable Span span;

        Call(Caller caller, Instant began) {
            this.caller = caller;
            this.began = began;
        }

        @Override
        public synchronized void request(Request request) {
            inHeaders = contextIn(request.headers());
            mcpVersion = request.headers().last("mcp-protocol-version");
        }

        @Override
        public void body(Need.Parse parse, ParsedBody.Message parsed, UnaryOperator<SecretScanner> withIssued) {
            if (body == null && parsed.method() != null) {
                SecretScanner secrets = withIssued.apply(secrets());
                // Where a guard has found a secret, more that is secret may be beside it.
                boolean copies = withArguments
                        && parsed.isToolCall()
                        && parsed.arguments().secret() == null;
                TraceFields fields = McpReader.readTraceFields(
                        parse.headers(), parse.body(), parse.limits(), copies ? secrets : null);
                body = new Body(parsed, fields, secrets);
            }
        }

        @Override
        public synchronized void end(DecisionRecord record, Verdict verdict) {
            Span own = span();
            boolean exportsSpan = own.isRecording() && spans.admit();
            boolean exportsLog = logs.admit();
            if (exportsSpan || exportsLog) {
                Body read = body;
                Conventions described = new Conventions(record, secrets());
                if (read != null) {
                    described.mcp(read.message(), mcpVersion, read.fields().arguments());
                }
                String error = described.outcome(verdict);
                Attributes attributes = described.attributes();
                if (exportsSpan) {
                    own.updateName(described.name()).setAllAttributes(attributes);
                    if (error != null) {
                        own.setStatus(
                                StatusCode.ERROR, record.decision().reason().code());
                    }
                    own.end(began.plus(record.duration()));
                }
                if (exportsLog) {
                    log(record, attributes);
                }
            }
        }

        @Override
        public synchronized void note(DecisionRecord record) {
            if (logs.admit()) {
                log(record, new Conventions(record, secrets()).attributes());
            }
        }

        private void log(DecisionRecord record, Attributes attributes) {
            Result result = record.decision().result();
            Severity severity =
                    result == Result.ERROR ? Severity.ERROR : result == Result.BLOCKED ? Severity.WARN : Severity.INFO;
            logger.logRecordBuilder()
                    .setEventName("toolgate.decision")
                    .setContext(Context.root().with(span()))
                    .setTimestamp(record.time())
                    .setSeverity(severity)
                    .setSeverityText(severity.name())
                    .setBody(Strings.nullToEmpty(secrets().clean(LogEntry.lineOf(record))))
                    .setAllAttributes(attributes)
                    .emit();
        }

        /** It starts with the first record, when the body has named its parent, and is dated back. */
        private Span span() {
            if (span == null) {
                Body read = body;
                SpanContext ofHttp = parentIn(inHeaders);
                SpanContext ofMcp = parentIn(read == null ? TraceFields.NONE : read.fields());
                SpanBuilder builder = tracer.spanBuilder(SCOPE)
                        .setSpanKind(SpanKind.SERVER)
                        .setStartTimestamp(began)
                        .setParent(Context.root()
                                .with(Span.wrap(ofMcp.isValid() ? ofMcp : ofHttp))
                                .with(SamplingBudget.CALLER, caller.address()));
                if (ofMcp.isValid() && ofHttp.isValid() && !ofHttp.getSpanId().equals(ofMcp.getSpanId())) {
                    builder.addLink(ofHttp);
                }
                span = builder.startSpan();
            }
            return span;
        }

        private SpanContext parentIn(TraceFields fields) {
            if (fields.traceparent() == null) {
                return SpanContext.getInvalid();
            }
            TraceFields clean = new TraceFields(fields.traceparent(), secrets().clean(fields.tracestate()), null);
            return Span.fromContext(propagator.extract(Context.root(), clean, CONTEXT))
                    .getSpanContext();
        }

        /** Arguments are where a credential could come back, so only they pay to learn what the gateway holds. */
        private SecretScanner secrets() {
            Body read = body;
            if (read != null) {
                return read.secrets();
            }
            CallerPolicy policy = caller.policy();
            SecretScanner ofGuards = policy.secrets();
            if (ofGuards != null) {
                return ofGuards;
            }
            return withArguments ? heldSecrets.get(policy) : SecretScanner.KNOWN_FORMATS;
        }
    }
}

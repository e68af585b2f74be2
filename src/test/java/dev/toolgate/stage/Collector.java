package dev.toolgate.stage;

import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import io.grpc.Server;
import io.grpc.ServerCredentials;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import io.opentelemetry.proto.collector.logs.v1.ExportLogsServiceRequest;
import io.opentelemetry.proto.collector.logs.v1.ExportLogsServiceResponse;
import io.opentelemetry.proto.collector.logs.v1.LogsServiceGrpc;
import io.opentelemetry.proto.collector.trace.v1.ExportTraceServiceRequest;
import io.opentelemetry.proto.collector.trace.v1.ExportTraceServiceResponse;
import io.opentelemetry.proto.collector.trace.v1.TraceServiceGrpc;
import io.opentelemetry.proto.common.v1.KeyValue;
import io.opentelemetry.proto.logs.v1.LogRecord;
import io.opentelemetry.proto.logs.v1.ResourceLogs;
import io.opentelemetry.proto.trace.v1.ResourceSpans;
import io.opentelemetry.proto.trace.v1.Span;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

/** An OTLP collector on loopback, which decodes what it gets with OpenTelemetry's own protos. */
public final class Collector {
    public static final String ACCEPTED = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";

    private final List<ResourceSpans> spans = new CopyOnWriteArrayList<>();
    private final List<ResourceLogs> logs = new CopyOnWriteArrayList<>();
    private final Map<String, String> variables =
            new HashMap<>(Map.of("OTEL_BSP_SCHEDULE_DELAY", "10", "OTEL_BLRP_SCHEDULE_DELAY", "10"));

    private Collector() {}

    public static Collector http(Origin server) {
        Collector collector = new Collector();
        server.handles((request, wire) -> {
            switch (request.target()) {
                case "/v1/traces" ->
                    collector.spans.addAll(
                            ExportTraceServiceRequest.parseFrom(request.body()).getResourceSpansList());
                case "/v1/logs" ->
                    collector.logs.addAll(
                            ExportLogsServiceRequest.parseFrom(request.body()).getResourceLogsList());
                default -> throw new IOException("no such path");
            }
            wire.send(ACCEPTED);
        });
        return collector.set("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:" + server.port());
    }

    public static Collector grpc(Stage stage, String scheme, ServerCredentials credentials) throws IOException {
        Collector collector = new Collector();
        Server server = NettyServerBuilder.forAddress(new InetSocketAddress(Stage.LOOPBACK, 0), credentials)
                .addService(new TraceServiceGrpc.TraceServiceImplBase() {
                    @Override
                    public void export(
                            ExportTraceServiceRequest request, StreamObserver<ExportTraceServiceResponse> reply) {
                        collector.spans.addAll(request.getResourceSpansList());
                        reply.onNext(ExportTraceServiceResponse.getDefaultInstance());
                        reply.onCompleted();
                    }
                })
                .addService(new LogsServiceGrpc.LogsServiceImplBase() {
                    @Override
                    public void export(
                            ExportLogsServiceRequest request, StreamObserver<ExportLogsServiceResponse> reply) {
                        collector.logs.addAll(request.getResourceLogsList());
                        reply.onNext(ExportLogsServiceResponse.getDefaultInstance());
                        reply.onCompleted();
                    }
                })
                .build()
                .start();
        stage.keep(server::shutdownNow);
        return collector
                .set("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
                .set("OTEL_EXPORTER_OTLP_ENDPOINT", scheme + "://127.0.0.1:" + server.getPort());
    }

    public Collector set(String variable, String value) {
        variables.put(variable, value);
        return this;
    }

    /** What sends a gateway's telemetry here. */
    public Map<String, String> variables() {
        return variables;
    }

    public List<Span> spans() {
        return spans.stream()
                .flatMap(resource -> resource.getScopeSpansList().stream())
                .flatMap(scope -> scope.getSpansList().stream())
                .toList();
    }

    /** The log records of decisions. */
    public List<LogRecord> logs() {
        return events("toolgate.decision");
    }

    public List<LogRecord> events(String name) {
        return logs.stream()
                .flatMap(resource -> resource.getScopeLogsList().stream())
                .flatMap(scope -> scope.getLogRecordsList().stream())
                .filter(log -> log.getEventName().equals(name))
                .toList();
    }

    public List<Span> awaitSpans(int count) {
        return awaitAll(this::spans, count);
    }

    public List<LogRecord> awaitLogs(int count) {
        return awaitAll(this::logs, count);
    }

    private static <T> List<T> awaitAll(Callable<List<T>> received, int count) {
        return await().pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(30))
                .until(received, all -> all.size() >= count);
    }

    public Map<String, Object> resource() {
        return attributes(spans.get(0).getResource().getAttributesList());
    }

    /** Everything received, as text. */
    @Override
    public String toString() {
        return spans + "\n" + logs;
    }

    public static Map<String, Object> attributes(List<KeyValue> list) {
        return list.stream()
                .collect(Collectors.toMap(
                        KeyValue::getKey,
                        pair -> pair.getValue().hasIntValue()
                                ? (Object) pair.getValue().getIntValue()
                                : pair.getValue().getStringValue()));
    }

    public static String hex(ByteString id) {
        return HexFormat.of().formatHex(id.toByteArray());
    }
}

package dev.toolgate.telemetry;

import static dev.toolgate.stage.Collector.attributes;
import static dev.toolgate.stage.Collector.hex;
import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import com.google.common.base.Splitter;
import dev.toolgate.cli.Toolgate;
import dev.toolgate.net.Addresses;
import dev.toolgate.stage.Collector;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import io.grpc.InsecureServerCredentials;
import io.grpc.TlsServerCredentials;
import io.opentelemetry.proto.logs.v1.LogRecord;
import io.opentelemetry.proto.logs.v1.SeverityNumber;
import io.opentelemetry.proto.trace.v1.Span;
import io.opentelemetry.proto.trace.v1.Status;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.json.JsonMapper;

class TelemetryTest {
    private static final String TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";
    private static final String OTHER_TRACE = "0af7651916cd43dd8448eb211c80319c";
    private static final String PARENT = "00f067aa0ba902b7";
    private static final String SAMPLED = "00-" + TRACE + "-" + PARENT + "-01";
    private static final String GITHUB_TOKEN = "ghp_" + "a1".repeat(18);

    @RegisterExtension
    final Stage stage = new Stage();

    private Collector collector() throws Exception {
        Collector collector = Collector.http(stage.plainOrigin());
        stage.with(collector.variables());
        return collector;
    }

    private static String tracedCall(String tool, String arguments, String traceparent) {
        return call(tool, arguments + ",\"_meta\":{\"traceparent\":\"" + traceparent + "\",\"tracestate\":\"a=b\"}");
    }

    private static String egress(String rules) {
        return "{apiVersion: agents.kruise.io/v1alpha1, kind: TrafficPolicy, metadata: {name: t, namespace: agents},"
                + " spec: {selector: {}, egress: {rules: [" + rules + "]}}}";
    }

    @Test
    void aCallJoinsTheTraceInItsMetaAndIsForwardedUnchanged() throws Exception {
        Collector collector = collector();
        Origin origin = stage.tlsOrigin();
        stage.start(ALLOW_LIST);
        String body = tracedCall("read_file", "{\"path\":\"diary.txt\"}", SAMPLED);
        String ofHttp = "00-" + OTHER_TRACE + "-b7ad6b7169203331-01";

        stage.inspected(origin.port())
                .ask(post("/mcp?key=in-query", body, "traceparent: " + ofHttp, "Authorization: in-header"));

        assertThat(origin.onlyRequest().text()).isEqualTo(body);
        assertThat(origin.onlyRequest().header("traceparent")).isEqualTo(ofHttp);
        Span span = collector.awaitSpans(1).get(0);
        assertThat(span.getName()).isEqualTo("tools/call read_file");
        assertThat(span.getKind()).isEqualTo(Span.SpanKind.SPAN_KIND_SERVER);
        assertThat(hex(span.getTraceId())).isEqualTo(TRACE);
        assertThat(hex(span.getParentSpanId())).isEqualTo(PARENT);
        assertThat(span.getTraceState()).isEqualTo("a=b");
        assertThat(hex(span.getLinks(0).getTraceId())).isEqualTo(OTHER_TRACE);
        assertThat(span.getStatus().getCode()).isEqualTo(Status.StatusCode.STATUS_CODE_UNSET);
        assertThat(attributes(span.getAttributesList()))
                .containsEntry("mcp.method.name", "tools/call")
                .containsEntry("gen_ai.tool.name", "read_file")
                .containsEntry("gen_ai.operation.name", "execute_tool")
                .containsEntry("jsonrpc.request.id", "1")
                .containsEntry("mcp.protocol.version", "2025-11-25")
                .containsEntry("server.address", MCP)
                .containsEntry("k8s.pod.name", "research");
        assertThat(collector.resource()).containsEntry("service.name", "toolgate");
        LogRecord log = collector.awaitLogs(1).get(0);
        assertThat(log.getEventName()).isEqualTo("toolgate.decision");
        assertThat(log.getSpanId()).isEqualTo(span.getSpanId());
        assertThat(stage.decision("tool_allowed").properties())
                .containsAll(JsonMapper.shared()
                        .readTree(log.getBody().getStringValue())
                        .properties());
        assertThat(collector.toString()).doesNotContain("diary.txt", "in-query", "in-header");
    }

    @Test
    void aDenialIsAnErrorInTheHeadersTraceWhenTheMetaIsMalformed() throws Exception {
        Collector collector = collector();
        stage.start(ALLOW_LIST);

        Message answer = stage.inspected(stage.tlsOrigin().port())
                .ask(post("/mcp", tracedCall("delete_record", "{}", "nonsense"), "traceparent: " + SAMPLED));

        Span span = collector.awaitSpans(1).get(0);
        assertThat(span.getName()).isEqualTo("tools/call delete_record");
        assertThat(hex(span.getTraceId())).isEqualTo(TRACE);
        assertThat(span.getStatus().getCode()).isEqualTo(Status.StatusCode.STATUS_CODE_ERROR);
        assertThat(attributes(span.getAttributesList()))
                .containsEntry("error.type", "403")
                .containsEntry("toolgate.reason", "tool_denied")
                .containsEntry("toolgate.decision.id", answer.header("X-Toolgate-Decision"));
        assertThat(collector.awaitLogs(1).get(0).getSeverityNumber()).isEqualTo(SeverityNumber.SEVERITY_NUMBER_WARN);
    }

    @Test
    void promptsAndResourcesAreNamedAsTheConventionsSay() throws Exception {
        Collector collector = collector();
        stage.start(ALLOW_LIST);
        Wire wire = stage.inspected(stage.tlsOrigin().port());

        wire.ask(post("/mcp", "{\"id\":\"a\",\"method\":\"prompts/get\",\"params\":{\"name\":\"greet\"}}"));
        wire.ask(post(
                "/mcp",
                "{\"id\":2,\"method\":\"resources/read\",\"params\":{\"uri\":\"jdbc:db://me:pw@host/t?key=k\"}}"));

        List<Span> spans = collector.awaitSpans(2);
        assertThat(spans).extracting(Span::getName).containsExactly("prompts/get greet", "resources/read");
        assertThat(attributes(spans.get(0).getAttributesList()))
                .containsEntry("gen_ai.prompt.name", "greet")
                .containsEntry("jsonrpc.request.id", "a");
        assertThat(attributes(spans.get(1).getAttributesList())).containsEntry("mcp.resource.uri", "jdbc:db://host/t");
    }

    @Test
    void trafficDenialsAndRevocationsAreLoggedWithTheirTraceWhenNothingIsSampled() throws Exception {
        Collector collector = collector().set("OTEL_TRACES_SAMPLER", "always_off");
        Origin origin = stage.plainOrigin().echoes();
        stage.start("");
        Wire tunnel = stage.tunnel("127.0.0.1", origin.port()).send("\0\n");
        assertThat(tunnel.read(2)).isEqualTo("\0\n");

        stage.write("policy.yaml", egress("{action: reject}"));
        assertThat(tunnel.untilClosed()).isEmpty();
        collector.awaitLogs(2);
        stage.proxy().ask(head("GET http://" + MCP + ":" + origin.port() + "/", "traceparent: " + SAMPLED));

        List<LogRecord> logs = collector.awaitLogs(3);
        assertThat(logs)
                .extracting(log -> attributes(log.getAttributesList()).get("toolgate.reason"))
                .containsExactly("no_rule_matched", "revoked", "traffic_rejected");
        assertThat(logs.get(1).getTraceId()).hasSize(16).isEqualTo(logs.get(0).getTraceId());
        assertThat(hex(logs.get(2).getTraceId())).isEqualTo(TRACE);
        stage.server().close();
        assertThat(collector.spans()).isEmpty();
    }

    @Test
    void argumentsThatAreAskedForLoseTheirCredentials() throws Exception {
        Collector collector = collector();
        stage.start(
                ALLOW_LIST
                        + "---\n{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: agents}, stringData: {apiKey: held-by-gateway}}",
                "--otel-arguments");
        String arguments = """
                {"path":"a","n":[1.5,null,{},[true]],"password":{"x":"hunter2"},"max_tokens":9,"text":"%s, %s"}""";

        stage.inspected(stage.tlsOrigin().port())
                .ask(post("/mcp", call("read_file", arguments.formatted(GITHUB_TOKEN, "held-by-gateway"))));

        assertThat(attributes(collector.awaitSpans(1).get(0).getAttributesList()))
                .containsEntry(
                        "gen_ai.tool.call.arguments",
                        arguments
                                .formatted("[REDACTED]", "[REDACTED]")
                                .replace("{\"x\":\"hunter2\"}", "\"[REDACTED]\""));
    }

    @Test
    void aHugeCallMakesASmallSpanInItsTrace() throws Exception {
        Collector collector = collector();
        stage.start(ALLOW_LIST, "--otel-arguments");
        String big = "x".repeat(50_000);
        String arguments = "[" + ("\"" + big + "\",").repeat(8) + "0]";

        stage.inspected(stage.tlsOrigin().port())
                .ask(post(
                        "/mcp",
                        tracedCall(GITHUB_TOKEN + " " + big, arguments, SAMPLED),
                        "baggage: k=" + "v".repeat(4000)));

        Span span = collector.awaitSpans(1).get(0);
        assertThat(hex(span.getTraceId())).isEqualTo(TRACE);
        assertThat(span.getSerializedSize()).isLessThan(6000);
        assertThat(collector.awaitLogs(1).get(0).getSerializedSize()).isLessThan(7000);
        assertThat(collector.toString()).doesNotContain(GITHUB_TOKEN);
    }

    @ParameterizedTest
    @CsvSource({"parentbased_always_off, 01", "traceidratio, 00"})
    void eachCallerCanForceOnlyItsShareOfSpans(String sampler, String flags) throws Exception {
        Collector collector =
                collector().set("OTEL_TRACES_SAMPLER", sampler).set("OTEL_TRACES_SAMPLER_ARG", "0.000000000001");
        String url = "GET http://" + MCP + ":" + stage.plainOrigin().port() + "/";
        stage.start("", "--otel-forced-spans=3");
        // Any ratio samples this trace id.
        String forcing = "traceparent: 00-" + "1".repeat(16) + "0".repeat(16) + "-" + PARENT + "-" + flags;

        for (String source : List.of("127.0.0.1", "127.0.0.2")) {
            Wire wire = stage.proxyFrom(Addresses.parse(source));
            for (int i = 0; i < 10; i++) {
                wire.ask(head(url, forcing));
            }
        }

        assertThat(collector.awaitLogs(20)).hasSize(20);
        assertThat(stage.metric("toolgate_otel_sampling_limited_total")).isEqualTo(14);
        stage.server().close();
        assertThat(collector.spans())
                .extracting(span -> attributes(span.getAttributesList()).get("k8s.pod.name"))
                .containsExactly("research", "research", "research", "builder", "builder", "builder");
    }

    @Test
    void aStuckCollectorHoldsUpNoCallAndEachLossIsCounted() throws Exception {
        CountDownLatch released = new CountDownLatch(1);
        Origin stuck = stage.plainOrigin();
        Collector collector = Collector.http(stuck)
                .set("OTEL_BLRP_MAX_QUEUE_SIZE", "4")
                .set("OTEL_BLRP_MAX_EXPORT_BATCH_SIZE", "4")
                .set("OTEL_TRACES_EXPORTER", "none");
        stuck.handles((request, wire) -> {
            released.await();
            wire.send("HTTP/1.1 400 No\r\nContent-Length: 0\r\n\r\n");
        });
        String url = "GET http://" + MCP + ":" + stage.plainOrigin().port() + "/";
        Wire wire = stage.with(collector.variables()).start("").proxy();

        for (int i = 0; i < 30; i++) {
            assertThat(wire.ask(head(url)).status()).isEqualTo(200);
        }
        released.countDown();

        String full = "toolgate_otel_dropped_total{cause=\"queue_full\",signal=\"logs\"}";
        String failed = full.replace("queue_full", "export_failed");
        // The log's checkpoints, of which there may be any number, are lost too.
        await().until(() -> stage.metric(full) + stage.metric(failed) > 30);
        assertThat(stage.metric(full)).isGreaterThanOrEqualTo(22.0);
        assertThat(stage.metric(failed)).isPositive();
        assertThat(stage.metric(full.replace("logs", "spans"))).isZero();
        assertThat(stage.metric("toolgate_otel_exported_total{signal=\"logs\"}"))
                .isZero();
    }

    @Test
    void theLogsCheckpointsAreSentOverGrpcBeforeTheStop() throws Exception {
        Collector collector = Collector.grpc(stage, "http", InsecureServerCredentials.create())
                .set("OTEL_BLRP_SCHEDULE_DELAY", "600000");
        stage.with(collector.variables()).start(ALLOW_LIST);

        stage.server().close();

        List<String> signed = Files.readAllLines(stage.folder().resolve("state/decisions.checkpoints"));
        assertThat(collector.events("toolgate.log.stop"))
                .singleElement()
                .extracting(log -> log.getBody().getStringValue())
                .isEqualTo(signed.get(signed.size() - 1));
    }

    @Test
    void grpcTrustsTheCaThatTheVariablesName() throws Exception {
        Path certificate = pem("CERTIFICATE", Stage.ORIGIN_LEAF.chain().get(0).getEncoded());
        Path key = pem("PRIVATE KEY", Stage.ORIGIN_LEAF.key().getEncoded());
        Collector collector = Collector.grpc(
                        stage, "https", TlsServerCredentials.create(certificate.toFile(), key.toFile()))
                .set("OTEL_EXPORTER_OTLP_CERTIFICATE", stage.originCa().toString())
                .set("OTEL_SERVICE_NAME", "edge");
        stage.with(collector.variables()).start(ALLOW_LIST);

        stage.inspected(stage.tlsOrigin().port()).ask(post("/mcp", call("read_file")));

        assertThat(collector.awaitSpans(1).get(0).getName()).isEqualTo("tools/call read_file");
        assertThat(collector.resource()).containsEntry("service.name", "edge");
    }

    private Path pem(String type, byte[] der) throws Exception {
        return Files.writeString(
                stage.folder().resolve(type),
                "-----BEGIN %s-----\n%s\n-----END %s-----\n"
                        .formatted(type, Base64.getMimeEncoder().encodeToString(der), type));
    }

    @ParameterizedTest
    @CsvSource({
        "OTEL_EXPORTER_OTLP_ENDPOINT, localhost:4318",
        "OTEL_EXPORTER_OTLP_ENDPOINT, http://me:hunter2@localhost:4318",
        "OTEL_EXPORTER_OTLP_PROTOCOL, http/json",
        "OTEL_EXPORTER_OTLP_HEADERS, Authorization: hunter2",
        "OTEL_EXPORTER_OTLP_HEADERS, api key=hunter2",
        "OTEL_EXPORTER_OTLP_TIMEOUT, soon",
        "OTEL_EXPORTER_OTLP_COMPRESSION, zip",
        "OTEL_EXPORTER_OTLP_CERTIFICATE, missing.pem",
        "OTEL_LOGS_EXPORTER, console",
        "OTEL_TRACES_SAMPLER, sometimes",
        "OTEL_TRACES_SAMPLER_ARG, 2",
        "OTEL_BSP_MAX_QUEUE_SIZE, -1",
        "OTEL_RESOURCE_ATTRIBUTES, team",
        "OTEL_PROPAGATORS, b3",
        "OTEL_SDK_DISABLED, yes"
    })
    void aBadValueIsNamed(String variable, String value) throws Exception {
        Collector collector =
                collector().set("OTEL_TRACES_SAMPLER", "traceidratio").set(variable, value);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> new Telemetry(collector.variables(), false, 1))
                .withMessageContaining(variable)
                .withMessageNotContaining("hunter2");
    }

    @Test
    void variablesThatAreMeantForTheAgentDoNotStopTheGateway() throws Exception {
        collector().set("OTEL_LOGS_EXPORTER", "console");

        stage.start("");

        assertThat(stage.metric("toolgate_pods")).isPositive();
    }

    @Test
    void stdioKeepsItsOutputAndStopsThoughTheCollectorNeverAnswers() throws Exception {
        Origin server = stage.plainOrigin();
        Map<String, String> variables = new HashMap<>(Collector.http(server).variables());
        variables.put("OTEL_EXPORTER_OTLP_TIMEOUT", "600000");
        variables.put("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", ""); // an empty variable is not set
        variables.put("OTEL_TRACES_SAMPLER", "");
        server.handles((request, wire) -> {});

        Program stdio = stdio(variables, "-Xlog:disable");

        assertThat(stdio.succeeds()).singleElement().asString().contains("tool not allowed");
        assertThat(stdio.errors()).contains("not delivered since the start: 1 spans, 1 log records");
        assertThat(server.received()).contains("tools/call delete_record", "tool_error", "pipe");
    }

    @Test
    void withNoEndpointNoClassOfItIsLoaded() throws Exception {
        stdio(
                        Map.of("OTEL_SERVICE_NAME", "agent", "OTEL_TRACES_EXPORTER", "none"),
                        "-Xlog:class+load:file=classes:none")
                .succeeds();

        assertThat(Files.readAllLines(stage.folder().resolve("classes")))
                .anyMatch(line -> line.startsWith("dev.toolgate.enforce.DecisionRecorder "))
                // Reflection over the flags loads the one class that their methods name.
                .filteredOn(line -> !line.startsWith("dev.toolgate.telemetry.Telemetry "))
                .noneMatch(line -> line.startsWith("io.opentelemetry") || line.startsWith("dev.toolgate.telemetry"));
    }

    /** One denied call, to a server that ends with its input. */
    private Program stdio(Map<String, String> variables, String javaOption) throws Exception {
        stage.write("policy.yaml", ALLOW_LIST.replace(MCP, "files.stdio.internal"));
        Files.writeString(stage.folder().resolve("input"), tracedCall("delete_record", "{}", SAMPLED) + "\n");
        String classPath = Splitter.on(File.pathSeparator)
                .splitToStream(System.getProperty("java.class.path"))
                .map(entry -> Path.of(entry).toAbsolutePath().toString())
                .collect(Collectors.joining(File.pathSeparator));
        return Program.start(
                stage,
                variables,
                List.of(
                        "sh",
                        "-c",
                        "exec \"$@\" <input",
                        "sh",
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        javaOption,
                        "-cp",
                        classPath,
                        Toolgate.class.getName(),
                        "stdio",
                        "--name=files",
                        "--policy=policy",
                        "--assume-mcp-version=2025-11-25",
                        "--",
                        "cat"));
    }
}

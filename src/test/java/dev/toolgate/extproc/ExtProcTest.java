package dev.toolgate.extproc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.ObjectArrays;
import com.google.protobuf.ByteString;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import dev.toolgate.stage.Approver;
import dev.toolgate.stage.Collector;
import dev.toolgate.stage.Stage;
import io.envoyproxy.envoy.config.core.v3.HeaderMap;
import io.envoyproxy.envoy.config.core.v3.HeaderValue;
import io.envoyproxy.envoy.extensions.filters.http.ext_proc.v3.ProcessingMode.BodySendMode;
import io.envoyproxy.envoy.service.ext_proc.v3.ExternalProcessorGrpc;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpBody;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpHeaders;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.ProtocolConfiguration;
import io.grpc.CallOptions;
import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.StatusException;
import io.grpc.StatusRuntimeException;
import io.grpc.TlsChannelCredentials;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The listener as a bare gRPC client sees it. */
class ExtProcTest {
    private static final Map<String, String> RESEARCH = Map.of("source.address", "127.0.0.1:5000");

    @RegisterExtension
    final Stage stage = new Stage();

    private ManagedChannel channel;

    private void start(String policy, String... flags) throws Exception {
        stage.start(policy, ObjectArrays.concat(flags, "--ext-proc-listen=127.0.0.1:0"));
        channel = connect(InsecureChannelCredentials.create());
    }

    private ManagedChannel connect(ChannelCredentials credentials) {
        ManagedChannel opened = Grpc.newChannelBuilderForAddress(
                        "127.0.0.1", stage.server().extProcAddress().getPort(), credentials)
                .build();
        stage.keep(opened::shutdownNow);
        return opened;
    }

    private BlockingClientCall<ProcessingRequest, ProcessingResponse> open() {
        return ClientCalls.blockingBidiStreamingCall(
                channel,
                ExternalProcessorGrpc.getProcessMethod(),
                CallOptions.DEFAULT.withDeadlineAfter(30, TimeUnit.SECONDS));
    }

    private static ProcessingResponse ask(
            BlockingClientCall<ProcessingRequest, ProcessingResponse> stream, ProcessingRequest message)
            throws InterruptedException, StatusException {
        stream.write(message);
        return stream.read();
    }

    private static ProcessingRequest head(String method, String path, Map<String, String> attributes) {
        HeaderMap.Builder headers = HeaderMap.newBuilder();
        Map.of(
                        ":method",
                        method,
                        ":scheme",
                        "https",
                        ":authority",
                        Stage.MCP + ":443",
                        ":path",
                        path,
                        "mcp-protocol-version",
                        "2025-11-25")
                .forEach((name, value) -> headers.addHeaders(field(name, value)));
        Struct.Builder fields = Struct.newBuilder();
        attributes.forEach((key, value) ->
                fields.putFields(key, Value.newBuilder().setStringValue(value).build()));
        return ProcessingRequest.newBuilder()
                .setRequestHeaders(HttpHeaders.newBuilder().setHeaders(headers).setEndOfStream(method.equals("GET")))
                .putAttributes("envoy.filters.http.ext_proc", fields.build())
                .build();
    }

    private static ProcessingRequest body(String text, boolean end) {
        return ProcessingRequest.newBuilder()
                .setRequestBody(HttpBody.newBuilder()
                        .setBody(ByteString.copyFromUtf8(text))
                        .setEndOfStream(end))
                .build();
    }

    private String refusal(ProcessingRequest message) throws Exception {
        return ask(open(), message).getImmediateResponse().getDetails();
    }

    private static Map<String, String> naming(String pod) {
        return Map.of(
                "source.address",
                "127.0.0.1:5000",
                "filter_state['agentio.workload.namespace']",
                "agents",
                "filter_state['agentio.workload.name']",
                pod);
    }

    private static ServingStatus health(ManagedChannel on) {
        return HealthGrpc.newBlockingStub(on)
                .check(HealthCheckRequest.getDefaultInstance())
                .getStatus();
    }

    @Test
    void aRequestThatNeedsNoBodyPassesWithItsAddressPinned() throws Exception {
        start(Stage.ALLOW_LIST);
        ProcessingResponse answer = ask(open(), head("POST", "/other", RESEARCH));
        assertThat(answer.hasRequestHeaders()).isTrue();
        assertThat(answer.getRequestHeaders().hasResponse()).isFalse();
        assertThat(answer.hasModeOverride()).isFalse();
        assertThat(answer.getDynamicMetadata().toString()).contains("agentio.route", "127.0.0.1:443");
        assertThat(health(channel)).isEqualTo(ServingStatus.SERVING);
    }

    @Test
    void theNamedPodIsTheCallerAndAnUnknownOneIsNotTakenForTheAddressesOwner() throws Exception {
        start(Stage.profile("- {name: none, match: [{domains: ['*']}], actions: {block: {}}}"));
        assertThat(refusal(head("GET", "/", naming("builder")))).isEqualTo("block");
        assertThat(stage.decision("block").toString()).contains("builder");
        assertThat(refusal(head("GET", "/", naming("nobody")))).isEqualTo("unknown_caller");
        assertThat(refusal(head("GET", "/", Map.of()))).isEqualTo("unknown_caller");
    }

    @Test
    void aDecisionIsASpan() throws Exception {
        Collector collector = Collector.http(stage.plainOrigin());
        stage.with(collector.variables());
        start(Stage.profile("- {name: none, match: [{domains: ['*']}], actions: {block: {}}}"));

        refusal(head("GET", "/", RESEARCH));

        assertThat(Collector.attributes(collector.awaitSpans(1).get(0).getAttributesList()))
                .containsEntry("k8s.pod.name", "research")
                .containsEntry("toolgate.reason", "block");
    }

    @Test
    void aPreselectedAddressIsJudgedInPlaceOfTheHosts() throws Exception {
        start(Stage.ALLOW_LIST);
        assertThat(refusal(head(
                        "GET",
                        "/",
                        Map.of(
                                "source.address",
                                "127.0.0.1:1",
                                "filter_state['agentio.route.upstream']",
                                "127.1.0.1:443"))))
                .isEqualTo("guarded_address");
    }

    @Test
    void aTunnelThatARuleMustSeeInsideIsRefused() throws Exception {
        start(Stage.ALLOW_LIST);
        assertThat(refusal(head("CONNECT", "", RESEARCH))).isEqualTo("not_inspectable");
    }

    @ParameterizedTest
    @ValueSource(strings = {"GET", "CONNECT"})
    void theRulesForTunnelsAreNotSkipped(String method) throws Exception {
        start(Stage.profile("- {name: r, match: [{domains: [mcp.example.com]}], actions: {tls: {action: Deny}}}"));
        assertThat(refusal(head(method, "/", RESEARCH))).isEqualTo("tls_denied");

        stage.change(Stage.profile("- {name: r, match: [{domains: [other.test]}], actions: {block: {}}}")
                + "  tcpRules: [{name: t, action: Deny, match: [{cidrs: [127.0.0.0/24]}]}]\n");
        assertThat(refusal(head(method, "/", RESEARCH))).isEqualTo("tcp_denied");
    }

    @Test
    void aPartOfABodyIsNeverJudged() throws Exception {
        start(Stage.ALLOW_LIST);
        var stream = open();
        assertThat(ask(stream, head("POST", "/mcp", RESEARCH)).getModeOverride().getRequestBodyMode())
                .isEqualTo(BodySendMode.BUFFERED);
        assertThat(ask(stream, body(Stage.call("read_file"), false)).hasImmediateResponse())
                .isTrue();
        assertThat(stage.decision("envoy_failed").toString()).contains("request_body_mode");
    }

    @Test
    void malformedAndAbandonedStreamsGiveBackTheirQuota() throws Exception {
        start(Stage.ALLOW_LIST, "--max-streams-per-caller=1");
        assertThat(refusal(body("{}", true))).isEqualTo("envoy_failed");
        assertThat(refusal(head("GET", "/a b", RESEARCH))).isEqualTo("bad_request");
        var abandoned = open();
        ask(abandoned, head("POST", "/mcp", RESEARCH));
        assertThat(refusal(head("GET", "/", RESEARCH))).isEqualTo("too_many_streams");
        abandoned.cancel("gone", null);
        stage.decision("caller_hung_up");
        assertThat(ask(open(), head("GET", "/", RESEARCH)).hasRequestHeaders()).isTrue();
    }

    @Test
    void aDrainRefusesWhatOutlastsIt() throws Exception {
        start(Stage.ALLOW_LIST);
        var stream = open();
        ask(stream, head("POST", "/mcp", RESEARCH));
        stage.server().drain(Duration.ofMillis(50));
        assertThat(stream.read().getImmediateResponse().getDetails()).isEqualTo("drain_timeout");
    }

    @Test
    void mutualTlsServesOnlyAClientWithACertificate() throws Exception {
        Path certificate = pem("leaf.pem", Stage.ORIGIN_LEAF.chain().get(0));
        Path key = pem("leaf.key", new JcaPKCS8Generator(Stage.ORIGIN_LEAF.key(), null));
        KeyPairGenerator keys = KeyPairGenerator.getInstance("EC");
        KeyPair client = keys.generateKeyPair();
        X500Name name = new X500Name("CN=envoy");
        Path clientCertificate = pem(
                "client.pem",
                new JcaX509v3CertificateBuilder(
                                name,
                                BigInteger.ONE,
                                Date.from(Instant.now().minusSeconds(3600)),
                                Date.from(Instant.now().plusSeconds(3600)),
                                name,
                                client.getPublic())
                        .build(new JcaContentSignerBuilder("SHA256withECDSA").build(client.getPrivate())));
        start(
                Stage.ALLOW_LIST,
                "--ext-proc-cert=" + certificate,
                "--ext-proc-key=" + key,
                "--ext-proc-client-ca=" + clientCertificate);
        TlsChannelCredentials.Builder tls =
                TlsChannelCredentials.newBuilder().trustManager(stage.originCa().toFile());

        assertThatThrownBy(() -> health(channel)).isInstanceOf(StatusRuntimeException.class);
        assertThatThrownBy(() -> health(connect(tls.build()))).isInstanceOf(StatusRuntimeException.class);
        tls.keyManager(
                clientCertificate.toFile(),
                pem("client.key", new JcaPKCS8Generator(client.getPrivate(), null))
                        .toFile());
        assertThat(health(connect(tls.build()))).isEqualTo(ServingStatus.SERVING);
    }

    private Path pem(String name, Object content) throws IOException {
        Path file = stage.folder().resolve(name);
        try (JcaPEMWriter writer = new JcaPEMWriter(Files.newBufferedWriter(file))) {
            writer.writeObject(content);
        }
        return file;
    }

    @Test
    void anUpgradeIsRefusedOnlyByARuleThatIsEnforced() throws Exception {
        ProcessingRequest.Builder upgrade = head("GET", "/mcp", RESEARCH).toBuilder();
        upgrade.getRequestHeadersBuilder()
                .setEndOfStream(false)
                .getHeadersBuilder()
                .addHeaders(field("connection", "upgrade"))
                .addHeaders(field("upgrade", "websocket"));
        String guard = Stage.guard("tools: [{require: [{expression: 'false'}]}]");
        start(guard);
        assertThat(refusal(upgrade.build())).isEqualTo("not_inspectable");

        stage.change(guard.replace("name: guard,", "name: guard, annotations: {toolgate.dev/mode: observe},"));

        assertThat(ask(open(), upgrade.build()).hasRequestHeaders()).isTrue();
    }

    @Test
    void theCutOffEndsACallThatWaitsForAPerson() throws Exception {
        start(Stage.guard("tools: [{approval: {}}]"));
        var stream = open();
        ask(stream, head("POST", "/mcp", RESEARCH));
        stream.write(body(Stage.call("delete"), true));
        Approver.of(stage).next();

        stage.write("pods.yaml", Stage.PODS.replace("app: research", "app: research, toolgate.dev/blocked: 'true'"));

        assertThat(stream.read().getImmediateResponse().getDetails()).isEqualTo("pod_blocked");
    }

    @Test
    void aWholeReplyMayBeFollowedByTrailers() throws Exception {
        start(Stage.guard("tools: [{require: [{expression: 'true'}]}]"));
        var stream = open();
        ask(
                stream,
                head("GET", "/mcp", RESEARCH).toBuilder()
                        .setProtocolConfig(ProtocolConfiguration.getDefaultInstance())
                        .build());
        HeaderMap.Builder reply = HeaderMap.newBuilder()
                .addHeaders(field(":status", "200"))
                .addHeaders(field("content-type", "application/json"));
        ask(
                stream,
                ProcessingRequest.newBuilder()
                        .setResponseHeaders(HttpHeaders.newBuilder().setHeaders(reply))
                        .build());

        ProcessingResponse answer = ask(
                stream,
                ProcessingRequest.newBuilder()
                        .setResponseBody(body("{}", false).getRequestBody())
                        .build());

        assertThat(answer.getResponseBody().toString()).contains(":status", "200");
    }

    private static HeaderValue.Builder field(String name, String value) {
        return HeaderValue.newBuilder().setKey(name).setRawValue(ByteString.copyFromUtf8(value));
    }
}

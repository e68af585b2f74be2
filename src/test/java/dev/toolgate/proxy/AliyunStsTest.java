package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.profile;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.aliyun.oss.ClientBuilderConfiguration;
import com.aliyun.oss.OSS;
import com.aliyun.oss.OSSClientBuilder;
import com.aliyun.oss.common.auth.DefaultCredentialProvider;
import com.aliyun.oss.common.comm.SignVersion;
import com.aliyun.oss.model.PutObjectRequest;
import com.aliyun.teaopenapi.Client;
import com.aliyun.teaopenapi.models.Config;
import com.aliyun.teaopenapi.models.OpenApiRequest;
import com.aliyun.teaopenapi.models.Params;
import com.aliyun.teautil.models.RuntimeOptions;
import com.aliyuncs.auth.HmacSHA1Signer;
import com.aliyuncs.auth.RpcSignatureComposer;
import com.aliyuncs.auth.Signer;
import com.aliyuncs.http.MethodType;
import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.ByteArrayInputStream;
import java.net.URI;
import java.net.URLDecoder;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The right answers are what Alibaba Cloud's own SDKs send when they hold the real keys. */
class AliyunStsTest {
    private record Keys(String id, String secret, String token) {}

    /** Sends one request through a proxy on loopback. */
    private interface Call {
        void send(Keys keys, int proxyPort, int originPort) throws Exception;
    }

    private static final Keys REAL = new Keys("STS.example-id", "example-secret", "example/token+==");
    private static final Keys DUMMY = new Keys("dummy-id", "dummy-secret", "dummy-token");
    private static final String ODD = "a b+c*d~e/f=g&h%i,\u00e9\u6587";
    private static final String BUCKET = "reports.oss-cn-hangzhou.test";
    private static final String DUAL_STACK = "reports.cn-hangzhou.oss.test";
    private static final String SECRET = """
            ---
            {apiVersion: v1, kind: Secret, metadata: {name: cloud, namespace: agents},
             stringData: {accessKeyId: "%s", accessKeySecret: "%s", securityToken: "%s"}}
            """.formatted(REAL.id(), REAL.secret(), REAL.token());
    private static final String FROM_SECRET = "credentialRef: {secret: {name: cloud}}";
    private static final String FROM_PROVIDER = "credentialRef: {credentialProvider: {name: cloud}}";
    private static final String RPC = "/?Action=Read&AccessKeyId=dummy&SignatureMethod=HMAC-SHA1&Signature=x";
    private static final String FORM = "Content-Type: application/x-www-form-urlencoded";

    @RegisterExtension
    final Stage stage = new Stage();

    private static String rule(String fields) {
        return "- {name: sign, match: [{domains: ['*']}], actions: {tokenTransformation: {type: AliyunSTS, %s}}}\n"
                .formatted(fields);
    }

    private static String json(String body) {
        return "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: " + body.length() + "\r\n\r\n"
                + body;
    }

    private static Call openApi(String algorithm, String style, String method, String path, String bodyType) {
        return (keys, proxyPort, originPort) -> {
            Config config = new Config()
                    .setAccessKeyId(keys.id())
                    .setAccessKeySecret(keys.secret())
                    .setSecurityToken(keys.token())
                    .setSignatureAlgorithm(algorithm)
                    .setProtocol("http")
                    .setEndpoint(MCP + ":" + originPort)
                    .setHttpProxy("http://127.0.0.1:" + proxyPort);
            Params params = new Params()
                    .setAction("Describe")
                    .setVersion("2014-05-26")
                    .setProtocol("http")
                    .setAuthType("AK")
                    .setStyle(style)
                    .setMethod(method)
                    .setPathname(path)
                    .setReqBodyType(bodyType)
                    .setBodyType("json");
            // In the old RPC scheme this SDK sends an empty value but does not sign it, unlike the core SDK.
            String blank = algorithm != null && style.equals("RPC") ? " " : "";
            // The time and the nonce are fixed, so that two calls can be compared.
            OpenApiRequest request = new OpenApiRequest()
                    .setQuery(Map.of(
                            "Name",
                            ODD,
                            "Name.1",
                            "x",
                            "Blank",
                            blank,
                            "Timestamp",
                            "2026-01-02T03:04:05Z",
                            "SignatureNonce",
                            "n"))
                    .setHeaders(Map.of(
                            "x-acs-date",
                            "2026-01-02T03:04:05Z",
                            "date",
                            "Fri, 02 Jan 2026 03:04:05 GMT",
                            "x-acs-signature-nonce",
                            "n"))
                    .setBody(method.equals("GET") ? null : Map.of("Text", ODD, "Count", 3));
            new Client(config).callApi(params, request, new RuntimeOptions());
        };
    }

    private static Call oss(String endpoint, Consumer<OSS> use) {
        return (keys, proxyPort, originPort) -> {
            ClientBuilderConfiguration config = new ClientBuilderConfiguration();
            config.setSignatureVersion(SignVersion.V4);
            config.setSupportCname(false);
            config.setMaxErrorRetry(0);
            config.setProxyHost("127.0.0.1");
            config.setProxyPort(proxyPort);
            OSS client = OSSClientBuilder.create()
                    .endpoint("http://" + endpoint + ":" + originPort)
                    .region("cn-hangzhou")
                    .credentialsProvider(new DefaultCredentialProvider(keys.id(), keys.secret(), keys.token()))
                    .clientConfiguration(config)
                    .build();
            try {
                use.accept(client);
            } finally {
                client.shutdown();
            }
        };
    }

    private static void upload(OSS client) {
        PutObjectRequest request =
                new PutObjectRequest("reports", "dir/" + ODD, new ByteArrayInputStream(new byte[] {1, 2}));
        request.addHeader("x-oss-meta-owner", "agent");
        request.addHeader("Cache-Control", "no-cache");
        request.addAdditionalHeaderName("cache-control");
        request.addParameter("note", ODD);
        request.addParameter("bare", null);
        client.putObject(request);
    }

    static Stream<Arguments> calls() {
        return Stream.of(
                Arguments.of("ACS3-", openApi(null, "RPC", "GET", "/", "formData")),
                Arguments.of("ACS3-", openApi(null, "RPC", "POST", "/", "formData")),
                Arguments.of("ACS3-", openApi(null, "ROA", "PUT", "/clusters/a%20b", "json")),
                Arguments.of("acs ", openApi("v2", "ROA", "GET", "/clusters", "json")),
                Arguments.of("acs ", openApi("v2", "ROA", "POST", "/clusters/a%20b", "json")),
                Arguments.of("acs ", openApi("v2", "ROA", "POST", "/clusters", "formData")),
                Arguments.of("HMAC-SHA1", openApi("v2", "RPC", "GET", "/", "formData")),
                Arguments.of("HMAC-SHA1", openApi("v2", "RPC", "POST", "/", "formData")),
                Arguments.of("OSS4-", oss("oss-cn-hangzhou.test", AliyunStsTest::upload)),
                Arguments.of("OSS4-", oss("cn-hangzhou.oss.test", AliyunStsTest::upload)),
                Arguments.of("OSS4-", oss("127.0.0.1", AliyunStsTest::upload)),
                Arguments.of("OSS4-", oss("oss-cn-hangzhou.test", client -> client.deleteBucketPolicy("reports"))));
    }

    @ParameterizedTest(name = "{index}: {0}")
    @MethodSource("calls")
    void aRequestLeavesAsTheSdkWouldHaveSignedIt(String scheme, Call call) throws Exception {
        Origin origin = stage.plainOrigin().answers(json("{}"));
        Origin reference = stage.plainOrigin().answers(json("{}"));
        stage.start(
                profile(rule(FROM_SECRET)) + SECRET,
                "--resolve=" + BUCKET + "=127.0.0.1",
                "--resolve=" + DUAL_STACK + "=127.0.0.1");

        Message sent;
        Message wanted;
        do { // the OSS client's clock cannot be set, so both calls must fall in one second
            call.send(DUMMY, stage.server().proxyAddress().getPort(), origin.port());
            call.send(REAL, reference.port(), origin.port());
            sent = Iterables.getLast(origin.requests());
            wanted = Iterables.getLast(reference.requests());
        } while (!Objects.equals(sent.header("x-oss-date"), wanted.header("x-oss-date"))
                && origin.requests().size() < 20);

        assertThat(wanted.target() + wanted.header("authorization")).contains(scheme);
        assertThat(signedParts(sent)).containsExactlyInAnyOrderElementsOf(signedParts(wanted));
        assertThat(sent.body()).isEqualTo(wanted.body());
        assertThat(origin.received()).doesNotContain("dummy", REAL.secret());
        stage.decision("rules_passed");
        assertThat(stage.decisions().toString())
                .doesNotContain(REAL.id(), REAL.secret(), "example/token", "example%2Ftoken");
    }

    private static List<String> signedParts(Message request) {
        URI target = URI.create(request.target());
        List<String> parts = new ArrayList<>(List.of(target.getRawPath()));
        Splitter.on('&').splitToStream(target.getRawQuery()).forEach(pair -> parts.add(URLDecoder.decode(pair, UTF_8)));
        request.headers().forEach((name, value) -> {
            if (name.matches("authorization|host|date|accept|content-.*|x-acs-.*|x-oss-.*")) {
                parts.add(name + ": " + value);
            }
        });
        return parts;
    }

    @Test
    @SuppressWarnings("deprecation") // deployed clients still sign with it
    void anEmptyParameterIsSignedAsTheCoreSdkDoes() throws Exception {
        Origin origin = stage.tlsOrigin();
        stage.start(profile(rule(FROM_SECRET)) + SECRET);
        Signer signer = new HmacSHA1Signer();
        Map<String, String> query = Map.of(
                "Action",
                "Read",
                "Empty",
                "",
                "SignatureMethod",
                "HMAC-SHA1",
                "AccessKeyId",
                REAL.id(),
                "SecurityToken",
                REAL.token());
        String text =
                RpcSignatureComposer.getComposer().composeStringToSign(MethodType.GET, null, signer, query, null, null);

        stage.inspected(origin.port()).ask(head("GET " + RPC + "&Empty="));

        assertThat(signedParts(origin.onlyRequest()))
                .contains("Signature=" + signer.signString(text, REAL.secret() + "&"));
    }

    @Test
    void theExampleSignsInsideTls() throws Exception {
        String host = "ecs.cn-hangzhou.aliyuncs.com";
        Origin origin = stage.tlsOrigin(host);
        stage.serve("--policy=examples/cloud-agent", "--resolve=" + host + "=127.0.0.1");

        HttpResponse<String> reply = stage.client()
                .build()
                .send(
                        HttpRequest.newBuilder(URI.create("https://" + host + ":" + origin.port() + RPC))
                                .build(),
                        HttpResponse.BodyHandlers.ofString());

        assertThat(reply.body()).isEqualTo("ok");
        assertThat(origin.onlyRequest().target())
                .startsWith(
                        "/?Action=Read&SignatureMethod=HMAC-SHA1&AccessKeyId=STS.example-id&SecurityToken=example%2Ftoken%2B%3D%3D&Signature=");
    }

    @Test
    void theSignatureCoversTheHeadersThatARuleSets() throws Exception {
        Origin origin = stage.tlsOrigin();
        stage.start(profile(
                        "- {name: tag, match: [{domains: ['*'], headers: [{name: tag, value: x}]}], actions: {headerManipulation: {set: [{name: x-acs-team, value: a}]}}}\n"
                                + rule(FROM_SECRET))
                + SECRET);
        Wire wire = stage.inspected(origin.port());

        wire.ask(head("GET /", "Authorization: acs dummy:x", "x-acs-team: a"));
        wire.ask(head("GET /", "Authorization: acs dummy:x", "tag: x"));

        assertThat(origin.requests().get(1).header("authorization"))
                .startsWith("acs " + REAL.id())
                .isEqualTo(origin.requests().get(0).header("authorization"));
    }

    private static String form(String body) {
        return head("POST " + RPC, FORM, "Content-Length: " + body.length()) + body;
    }

    static Stream<Arguments> unsignable() {
        return Stream.of(
                Arguments.of(head("GET /"), "no Alibaba Cloud signature"),
                Arguments.of(head("GET /", "Authorization: OSS id:x"), "no Alibaba Cloud signature"),
                Arguments.of(head("GET /", "Authorization: ACS3-HMAC-SHA256 x"), "x-acs-content-sha256"),
                Arguments.of(head("GET /", "Authorization: OSS4-HMAC-SHA256 Credential=a/b/c/d"), "x-oss-date"),
                Arguments.of(
                        head("GET /", "Authorization: acs a:b", "x-acs-action: Read", "x-acs-action: Delete"),
                        "repeats a header"),
                Arguments.of(head("GET " + RPC + "&%41ction=Delete"), "repeats a parameter"),
                Arguments.of(form("Action=Delete"), "repeats a parameter"),
                Arguments.of(form("SecurityToken=dummy"), "SecurityToken"),
                Arguments.of(form("a&".repeat(10_001)), "more than 10000"),
                Arguments.of(form("a".repeat(1024 * 1024 + 1)), "longer than"),
                Arguments.of(head("TRACE " + RPC), "TRACE"));
    }

    private Origin startWithProvider(String rules, String answer) throws Exception {
        Origin provider = stage.plainOrigin().answers(answer);
        Path token = Files.writeString(stage.folder().resolve("token"), "gateway-token");
        stage.start(
                profile(rules),
                "--credential-provider=http://127.0.0.1:" + provider.port(),
                "--credential-provider-token-file=" + token);
        return provider;
    }

    @ParameterizedTest(name = "{index}: {1}")
    @MethodSource("unsignable")
    void whatCannotBeSignedFetchesNothing(String request, String why) throws Exception {
        Origin origin = stage.tlsOrigin();
        String key =
                "- {name: key, match: [{domains: ['*']}], actions: {tokenTransformation: {%s, apiKey: {valueTemplate: x}}}}\n"
                        .formatted(FROM_PROVIDER);
        Origin provider = startWithProvider(key + rule(FROM_PROVIDER), json("{}"));

        Message reply = stage.inspected(origin.port()).ask(request);

        assertThat(reply.status()).isEqualTo(403);
        assertThat(stage.decision(reply).path("detail").asString()).contains(why);
        assertThat(provider.received() + origin.received()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"PT1H, 1", "PT4M, 2", ", 2"})
    void keysAreKeptUntilFiveMinutesBeforeTheyExpire(Duration life, int calls) throws Exception {
        Origin origin = stage.tlsOrigin();
        Origin provider = startWithProvider(rule(FROM_PROVIDER), json("""
                {"stsToken": {"accessKeyId": "id", "accessKeySecret": "hush", "securityToken": "t", "expiration": "%s"},
                 "cacheExpiresInSeconds": 3600}""".formatted(
                        life == null ? "" : Instant.now().plus(life))));
        Wire wire = stage.inspected(origin.port());

        wire.ask(form("a=b"));
        wire.ask(form("a=b"));

        assertThat(provider.requests())
                .hasSize(calls)
                .allSatisfy(call -> assertThat(call.text()).contains("\"credentialType\":\"stsToken\""));
        assertThat(origin.requests())
                .hasSize(2)
                .allSatisfy(sent -> assertThat(sent.target()).contains("AccessKeyId=id&"));
    }

    @ParameterizedTest
    @CsvSource({"Block, 403", "Allow, 200"})
    void keysThatAreNotWholeFollowTheFailStrategy(String strategy, int status) throws Exception {
        Origin origin = stage.tlsOrigin();
        startWithProvider(rule(FROM_PROVIDER + ", failStrategy: " + strategy), json("""
                {"stsToken": {"accessKeyId": "id", "accessKeySecret": "hush", "securityToken": "a\\r\\nb: c"}}"""));

        Message reply = stage.inspected(origin.port()).ask(head("GET " + RPC));

        assertThat(reply.status()).isEqualTo(status);
        assertThat(origin.requests().stream().map(Message::target)).isEqualTo(status == 200 ? List.of(RPC) : List.of());
        assertThat(stage.decision(status == 200 ? "rules_passed" : "credential_failed")
                        .toString())
                .contains("stsToken")
                .doesNotContain("hush");
    }
}

package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.profile;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.ObjectArrays;
import com.nimbusds.oauth2.sdk.AuthorizationGrant;
import com.nimbusds.oauth2.sdk.RefreshTokenGrant;
import com.nimbusds.oauth2.sdk.Scope;
import com.nimbusds.oauth2.sdk.TokenRequest;
import com.nimbusds.oauth2.sdk.TokenResponse;
import com.nimbusds.oauth2.sdk.device.DeviceAuthorizationGrantError;
import com.nimbusds.oauth2.sdk.device.DeviceAuthorizationRequest;
import com.nimbusds.oauth2.sdk.device.DeviceAuthorizationResponse;
import com.nimbusds.oauth2.sdk.device.DeviceAuthorizationSuccessResponse;
import com.nimbusds.oauth2.sdk.device.DeviceCodeGrant;
import com.nimbusds.oauth2.sdk.http.HTTPRequest;
import com.nimbusds.oauth2.sdk.http.HTTPResponse;
import com.nimbusds.oauth2.sdk.id.ClientID;
import com.nimbusds.oauth2.sdk.token.BearerTokenError;
import com.nimbusds.oauth2.sdk.token.Tokens;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class OAuth2Test {
    private static final String LOGIN = "login.example.com";
    private static final String WIKI = "wiki.example.com";
    private static final ClientID CLIENT = new ClientID("wiki-cli");
    private static final String FORM = "application/x-www-form-urlencoded";
    private static final String JSON = "application/json";
    private static final String POLL = "grant_type=urn:ietf:params:oauth:grant-type:device_code&device_code=s";
    private static final String REFRESH = "grant_type=refresh_token&refresh_token=unused";

    @RegisterExtension
    final Stage stage = new Stage();

    private final AtomicBoolean approved = new AtomicBoolean();
    private final AtomicInteger issued = new AtomicInteger();
    private Origin origin;
    private Origin provider;

    private static String reply(int status, String body) {
        return "HTTP/1.1 " + status + " X\r\nContent-Length: " + body.length() + "\r\n\r\n" + body;
    }

    private static String refusal(String state, String code, int status, boolean needsAuthorization) {
        return """
                {"status": "%s", "retryAfterSeconds": 7, "outcome": {"retryable": %s, "requiresNewAuthorization": %s,
                 "oauth2Error": {"errorCode": "%s", "errorDescription": "for the client", "httpStatus": %d}}}""".formatted(state, !needsAuthorization, needsAuthorization, code, status);
    }

    private String token(String state) {
        return """
                {"status": "%s", "accessToken": "hush-%d", "refreshToken": "hush", "tokenType": "bearer", "scope": "read",
                 "accessTokenExpiresInSeconds": 3600, "cacheExpiresInSeconds": 600}""".formatted(state, issued.incrementAndGet());
    }

    /** A provider whose one user approves when the test says so. */
    private String provide(Message call) {
        return switch (call.header("x-api-action-name")) {
            case "CreateOAuth2DeviceSession" -> reply(200, """
                    {"status": "InProgress", "authorizationRequired": true, "deviceSessionId": "session", "userCode": "WDJB",
                     "verificationUri": "https://login.example.com/approve", "authorizationExpiresInSeconds": 300,
                     "verificationUriComplete": "https://login.example.com/approve?c=WDJB", "pollIntervalSeconds": 2}""");
            case "PollOAuth2DeviceSession" ->
                reply(
                        200,
                        approved.get()
                                ? token("Authorized")
                                : refusal("InProgress", "authorization_pending", 400, false));
            default ->
                approved.get()
                        ? reply(200, token("Ready"))
                        : reply(403, refusal("NotAuthorized", "invalid_grant", 400, true));
        };
    }

    private String[] flags(String... more) throws IOException {
        provider = stage.plainOrigin().handles((call, wire) -> wire.send(provide(call)));
        Path token = Files.writeString(stage.folder().resolve("token"), "gateway-token");
        return ObjectArrays.concat(
                more,
                new String[] {
                    "--credential-provider=http://127.0.0.1:" + provider.port(),
                    "--credential-provider-token-file=" + token
                },
                String.class);
    }

    private static String rule(String name, String settings) {
        return "- {name: %s, match: [{domains: ['*'], paths: [{value: /%s}]}], actions: {tokenTransformation: {type: OAuth2, credentialRef: {credentialProvider: {name: wiki}}, oauth2: {%s}}}}\n"
                .formatted(name, name, settings);
    }

    private Wire start(String before, String after) throws Exception {
        origin = stage.tlsOrigin();
        String custom = "error: {code: 1, at: [x, {y: true}]}, authorizationRequired: {code: 2}";
        stage.start(
                profile(before
                                + rule("device", "operation: {deviceAuthorization: {}}")
                                + rule(
                                        "token",
                                        "operation: {token: {}}, customResponse: {success: {code: 0}, " + custom + "}")
                                + rule("narrow", "operation: {token: {allowedGrantTypes: [refresh_token, password]}}")
                                + rule("api", "operation: {resource: {}}, customResponse: {" + custom + "}"))
                        + after,
                flags());
        return stage.inspected(origin.port());
    }

    private static String post(String path, String type, String body) {
        return head("POST " + path, "Content-Type: " + type, "Content-Length: " + body.length()) + body;
    }

    private static JsonNode json(Message message) {
        return JsonMapper.shared().readTree(message.text());
    }

    private URI url(String host, String path) {
        return URI.create("https://" + host + ":" + origin.port() + path);
    }

    private HTTPResponse send(HTTPRequest request) throws IOException {
        request.setProxy(new Proxy(Proxy.Type.HTTP, stage.server().proxyAddress()));
        request.setSSLSocketFactory(Stage.trusting(stage.gatewayCa()).getSocketFactory());
        HTTPResponse response = request.send();
        assertThat(response.getBody() + response.getHeaderMap()).doesNotContain("hush");
        return response;
    }

    private TokenResponse redeem(AuthorizationGrant grant) throws Exception {
        return TokenResponse.parse(send(new TokenRequest.Builder(url(LOGIN, "/oauth/token"), CLIENT, grant)
                .build()
                .toHTTPRequest()));
    }

    private HTTPResponse readPage(String authorization) throws IOException {
        HTTPRequest request = new HTTPRequest(HTTPRequest.Method.GET, url(WIKI, "/api/pages"));
        request.setAuthorization(authorization);
        return send(request);
    }

    @Test
    void aRealClientLogsInToTheExampleAndNeverHoldsAToken() throws Exception {
        origin = stage.tlsOrigin(WIKI);
        stage.serve(flags(
                "--policy=examples/oauth-agent",
                "--resolve=" + LOGIN + "=127.0.0.1",
                "--resolve=" + WIKI + "=127.0.0.1"));

        HTTPResponse early = readPage("Bearer none");
        assertThat(early.getStatusCode()).isEqualTo(401);
        assertThat(BearerTokenError.parse(early.getWWWAuthenticate())).isEqualTo(BearerTokenError.INVALID_TOKEN);

        DeviceAuthorizationSuccessResponse session = DeviceAuthorizationResponse.parse(send(
                        new DeviceAuthorizationRequest(url(LOGIN, "/oauth/device"), CLIENT, new Scope("read", "write"))
                                .toHTTPRequest()))
                .toSuccessResponse();
        assertThat(List.of(session.getUserCode().getValue(), session.getLifetime(), session.getInterval()))
                .isEqualTo(List.of("WDJB", 300L, 2L));
        DeviceCodeGrant grant = new DeviceCodeGrant(session.getDeviceCode());
        assertThat(redeem(grant).toErrorResponse().getErrorObject())
                .isEqualTo(DeviceAuthorizationGrantError.AUTHORIZATION_PENDING);
        assertThat(origin.received()).isEmpty();

        approved.set(true);
        Tokens tokens = redeem(grant).toSuccessResponse().getTokens();
        assertThat(tokens.getAccessToken().getLifetime()).isEqualTo(3600);
        assertThat(tokens.getAccessToken().getScope()).isEqualTo(new Scope("read"));
        String placeholder = tokens.getAccessToken().toAuthorizationHeader();
        readPage(placeholder);
        readPage(placeholder);
        assertThat(redeem(new RefreshTokenGrant(tokens.getRefreshToken())).indicatesSuccess())
                .isTrue();
        readPage(placeholder);

        // The token is cached, until a refresh.
        assertThat(origin.requests().stream().map(request -> request.header("authorization")))
                .containsExactly("Bearer hush-2", "Bearer hush-2", "Bearer hush-4");
        String whose = "{\"resourceId\":\"agent-workloads--wiki-agent\",\"credentialProviderName\":\"wiki\"";
        assertThat(provider.requests().get(0).text()).isEqualTo(whose + "}");
        assertThat(provider.requests().get(1).text())
                .startsWith(whose + ",\"scopes\":\"read write\",\"idempotencyKey\":\"");
        assertThat(provider.requests().get(2).text()).isEqualTo(whose + ",\"deviceSessionId\":\"session\"}");
        await().until(() -> stage.decisions().size() >= 8);
        assertThat(stage.decisions().toString()).contains("oauth_answered").doesNotContain("hush", "WDJB");
    }

    static Stream<Arguments> malformed() {
        return Stream.of(
                Arguments.of(head("GET /device"), "invalid_request"),
                Arguments.of(post("/device", "text/plain", ""), "invalid_request"),
                Arguments.of(post("/device", FORM, "scope=a&%73cope=b"), "invalid_request"),
                Arguments.of(post("/device", FORM, "a".repeat(64 * 1024 + 1)), "invalid_request"),
                Arguments.of(post("/device", JSON, "{\"scope\":\"a\",\"scope\":\"b\"}"), "invalid_request"),
                Arguments.of(post("/device", JSON, "{\"scope\":1}"), "invalid_request"),
                Arguments.of(post("/device", JSON, "{}{}"), "invalid_request"),
                Arguments.of(post("/device", JSON, ""), "invalid_request"),
                Arguments.of(post("/token", FORM, ""), "invalid_request"),
                Arguments.of(post("/token", FORM, "grant_type=refresh_token"), "invalid_request"),
                Arguments.of(post("/narrow", FORM, "grant_type=password"), "unsupported_grant_type"),
                Arguments.of(post("/narrow", FORM, POLL), "unsupported_grant_type"));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("malformed")
    void aMalformedRequestReachesNobody(String request, String error) throws Exception {
        Message reply = start("", "").ask(request);

        assertThat(reply.status()).isEqualTo(400);
        assertThat(json(reply).path("error").asString()).isEqualTo(error);
        assertThat(List.of(reply.header("cache-control"), reply.header("pragma")))
                .containsExactly("no-store", "no-cache");
        assertThat(stage.decision(reply).path("reason").asString()).isEqualTo("oauth_refused");
        assertThat(provider.received() + origin.received()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/token", "/api"})
    void plainHttpIsRefused(String path) throws Exception {
        start("", "");
        Origin plain = stage.plainOrigin();

        Message reply = stage.proxy().ask(post("http://" + Stage.MCP + ":" + plain.port() + path, FORM, REFRESH));

        assertThat(reply.status()).isEqualTo(403);
        assertThat(json(reply).path("error").asString()).isEqualTo("invalid_request");
        assertThat(provider.received() + plain.received()).isEmpty();
    }

    static Stream<Arguments> answers() {
        String api = head("GET /api");
        String poll = post("/token", FORM, POLL);
        String refresh = post("/token", FORM, REFRESH);
        String ready = "{\"status\":\"Ready\",\"accessToken\":\"hush\",\"tokenType\":\"Bearer\"}";
        String down = "temporarily_unavailable";
        return Stream.of(
                Arguments.of(
                        poll, reply(200, refusal("InProgress", "slow_down", 200, false)), 200, "slow_down", 1, "7"),
                Arguments.of(
                        poll, reply(410, refusal("Expired", "expired_token", 400, true)), 400, "expired_token", 2, "7"),
                Arguments.of(
                        refresh,
                        reply(200, refusal("Failed", "invalid_scope", 400, false)),
                        400,
                        "invalid_scope",
                        1,
                        null),
                Arguments.of(refresh, reply(200, refusal("InProgress", "slow_down", 400, false)), 502, down, 1, null),
                Arguments.of(refresh, reply(200, refusal("Failed", "invalid_scope", 101, false)), 502, down, 1, null),
                Arguments.of(poll, reply(200, ready), 502, down, 1, null),
                Arguments.of(refresh, reply(500, ready), 502, down, 1, null),
                Arguments.of(refresh, reply(200, "hush"), 502, down, 1, null),
                Arguments.of(
                        api,
                        reply(403, refusal("InsufficientScope", "x", 403, false)),
                        403,
                        "insufficient_scope",
                        1,
                        null),
                Arguments.of(api, reply(200, refusal("Expired", "x", 400, true)), 401, "invalid_token", 2, null),
                Arguments.of(api, reply(200, refusal("Failed", "x", 500, false)), 503, down, 1, null),
                Arguments.of(api, reply(200, ready.replace("Bearer", "DPoP")), 503, down, 1, null),
                Arguments.of(api, reply(200, ready.replace("hush", "hush\\r\\nx: y")), 503, down, 1, null),
                Arguments.of(api, reply(200, "[]"), 503, down, 1, null));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("answers")
    void whatTheProviderRefusesBecomesAnOAuthError(
            String request, String answer, int status, String error, int code, String retryAfter) throws Exception {
        Wire wire = start("", "");
        provider.answers(answer);

        Message reply = wire.ask(request);

        assertThat(reply.status()).isEqualTo(status);
        assertThat(json(reply).path("error").asString()).isEqualTo(error);
        assertThat(reply.text()).contains("\"code\":" + code + ",\"at\":[\"x\",{\"y\":true}]");
        assertThat(reply.header("retry-after")).isEqualTo(retryAfter);
        assertThat(reply.text() + stage.decision(reply)).doesNotContain("hush");
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void aJsonGrantIsAnsweredUnderAGuardOnTheSameHost() throws Exception {
        approved.set(true);
        Message reply = start("", Stage.guard("tools: [{names: [read], rateLimit: {calls: 1, per: 1m}}]"))
                .ask(post("/token", JSON + "; charset=utf-8", """
                {"grant_type": "refresh_token", "refresh_token": "unused", "scope": "read", "client_secret": "mine"}"""));

        assertThat(reply.text()).isEqualTo("""
                {"access_token":"unused","refresh_token":"unused","token_type":"Bearer","expires_in":3600,"scope":"read","code":0}""");
        assertThat(stage.decision(reply).path("result").asString()).isEqualTo("answered");
        assertThat(provider.onlyRequest().text())
                .contains("\"scopes\":\"read\"")
                .doesNotContain("mine");
    }

    @Test
    void aBlockedCallAsksTheProviderNothing() throws Exception {
        Wire wire = start(
                "- {name: first, match: [{domains: ['*'], paths: [{value: /token}]}], actions: {block: {statusCode: 451}}}\n",
                "    - {name: last, match: [{domains: ['*']}], actions: {block: {statusCode: 451}}}\n");

        assertThat(wire.ask(post("/token", FORM, REFRESH)).status()).isEqualTo(451);
        assertThat(wire.ask(head("GET /api")).status()).isEqualTo(451);
        assertThat(provider.received() + origin.received()).isEmpty();
    }
}

package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.OTHER;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static dev.toolgate.stage.Stage.profile;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class CredentialsTest {
    private static final String KEY = "sk-very-secret";

    @RegisterExtension
    final Stage stage = new Stage();

    private static String secret(String namespace, String key) {
        return "{apiVersion: v1, kind: Secret, metadata: {name: api, namespace: %s}, stringData: {apiKey: \"%s\"}}"
                .formatted(namespace, key);
    }

    private static String rule(String name, String actions) {
        return "- {name: %s, match: [{domains: [mcp.example.com]}], actions: {%s}}\n".formatted(name, actions);
    }

    private static String token(String reference, String more) {
        return "tokenTransformation: {credentialRef: %s, apiKey: {valueTemplate: 'Bearer {{ .Token }}'}, %s}"
                .formatted(reference, more);
    }

    private static final String FROM_SECRET = token("{secret: {name: api}}", "");
    private static final String FROM_PROVIDER = token(
            "{credentialProvider: {name: llm, parameters: {path: {cel: request.path}, tier: {value: gold}}}}", "");

    private static String json(String body) {
        return "HTTP/1.1 200 OK\r\nContent-Length: " + body.length() + "\r\n\r\n" + body;
    }

    private void startWith(Origin provider) throws Exception {
        Path token = Files.writeString(stage.folder().resolve("token"), "gateway-token\n");
        stage.start(
                profile(rule("key", FROM_PROVIDER)),
                "--credential-provider=https://" + OTHER + ":" + provider.port() + "/credentials",
                "--credential-provider-token-file=" + token);
    }

    @Test
    void aRotatedSecretAppliesToAnOpenConnectionAndIsNeverLogged() throws Exception {
        Origin origin = stage.tlsOrigin();
        stage.write("secret.yaml", secret("agents", KEY));
        Wire wire = stage.start(profile(rule("key", FROM_SECRET))).inspected(origin.port());

        wire.ask(head("GET /", "Authorization: placeholder"));
        assertThat(origin.onlyRequest().header("authorization")).isEqualTo("Bearer " + KEY);
        assertThat(stage.decision("rules_passed").path("result").asString()).isEqualTo("mutated");

        stage.write("secret.yaml", secret("agents", KEY + "-2"));
        await().until(() -> {
            wire.ask(head("GET /"));
            return origin.received().contains(KEY + "-2");
        });
        assertThat(stage.decisions().toString()).doesNotContain(KEY);
    }

    static Stream<Arguments> chains() {
        String set = "headerManipulation: {set: [{name: authorization, value: fixed}]}";
        String absent = "{secret: {name: absent}}";
        return Stream.of(
                Arguments.of(rule("a", set + ", " + FROM_SECRET), 200, "Bearer " + KEY),
                Arguments.of(rule("a", FROM_SECRET) + rule("b", set), 200, "fixed"),
                Arguments.of(rule("a", FROM_SECRET) + rule("b", "bypass: true, " + set), 200, "Bearer " + KEY),
                Arguments.of(rule("a", "bypass: true, " + FROM_SECRET), 200, "own"),
                Arguments.of(rule("a", token(absent, "disabled: true")), 200, "own"),
                Arguments.of(rule("a", token(absent, "failStrategy: Allow")), 200, "own"),
                Arguments.of(rule("a", token(absent, "failStrategy: Ignore")), 200, "own"),
                Arguments.of(rule("a", token(absent, "")) + rule("b", "block: {statusCode: 451}"), 403, null),
                Arguments.of(rule("a", FROM_SECRET) + rule("b", "block: {statusCode: 451}"), 451, null),
                Arguments.of(
                        rule("a", token("{secret: {name: api, namespace: shared}}", "")), 200, "Bearer shared-key"),
                Arguments.of(rule("a", token("{secret: {name: api, namespace: private}}", "")), 403, null),
                Arguments.of(rule("a", FROM_PROVIDER), 403, null));
    }

    @ParameterizedTest
    @MethodSource("chains")
    void aCredentialTakesItsPlaceInTheChain(String rules, int status, String sent) throws Exception {
        Origin origin = stage.tlsOrigin();
        stage.write(
                "secrets.yaml",
                String.join(
                        "\n---\n", secret("agents", KEY), secret("shared", "shared-key"), secret("private", "theirs")));
        stage.start(profile(rules), "--shared-namespace=shared");

        Message reply = stage.inspected(origin.port()).ask(head("GET /", "Authorization: own"));

        assertThat(reply.status()).isEqualTo(status);
        assertThat(reply.text()).doesNotContain("absent", "private", "provider");
        assertThat(origin.requests().stream().map(request -> request.header("authorization")))
                .containsExactlyElementsOf(Stream.ofNullable(sent).toList());
    }

    @Test
    void traceCannotReadACredentialBack() throws Exception {
        Origin origin = stage.tlsOrigin();
        stage.write("secret.yaml", secret("agents", KEY));
        stage.start(profile(rule("key", FROM_SECRET)));

        Message reply = stage.inspected(origin.port()).ask(head("TRACE /"));

        assertThat(stage.decision(reply).path("reason").asString()).isEqualTo("credential_failed");
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void concurrentMissesMakeOneProviderCall() throws Exception {
        CountDownLatch allAsked = new CountDownLatch(1);
        Origin origin = stage.tlsOrigin();
        Origin provider = stage.tlsOrigin().handles((request, wire) -> {
            allAsked.await();
            wire.send(json("{\"apiKey\":\"" + KEY + "\"}"));
        });
        startWith(provider);

        List<Wire> callers = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            callers.add(stage.inspected(origin.port()).send(post("/chat", "body " + i)));
        }
        allAsked.countDown();

        for (Wire caller : callers) {
            assertThat(caller.reply().status()).isEqualTo(200);
        }
        assertThat(origin.requests())
                .hasSize(8)
                .allMatch(request -> request.header("authorization").equals("Bearer " + KEY));
        Message asked = provider.onlyRequest();
        assertThat(asked.firstLine()).isEqualTo("POST /credentials HTTP/1.1");
        assertThat(asked.header("x-api-action-name")).isEqualTo("GetResourceCredential");
        assertThat(asked.header("authorization")).isEqualTo("Bearer gateway-token");
        assertThat(asked.text()).isEqualTo("""
                {"resourceId":"agents--research","credentialProviderName":"llm","credentialType":"apiKey",\
                "extraMetadata":{"path":"/chat","tier":"gold"}}""");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"apiKey":"sk-very-secret","cacheExpiresInSeconds":0} | 200
            {"apiKey":sk-very-secret}                             | 403
            {"key":"sk-very-secret"}                              | 403
            {"apiKey":"sk-very-secret\\nx: y","cacheExpiresInSeconds":0} | 403
            """)
    void whatMayNotBeCachedIsAskedForAgain(String reply, int status) throws Exception {
        Origin origin = stage.tlsOrigin();
        Origin provider = stage.tlsOrigin().answers(json(reply));
        startWith(provider);
        Wire wire = stage.inspected(origin.port());

        await().until(() -> wire.ask(head("GET /")).status() == status
                && provider.requests().size() > 1);

        stage.decision(status == 200 ? "rules_passed" : "credential_failed");
        assertThat(stage.decisions().toString()).doesNotContain("secret");
        assertThat(origin.requests().isEmpty()).isEqualTo(status == 403);
    }

    @Test
    void aFixedListOfNamesKeepsTheCredentialOutOfAHeaderThatTheSandboxChose() throws Exception {
        Origin origin = stage.tlsOrigin();
        stage.write("secret.yaml", secret("agents", KEY));
        stage.start(profile(rule("key", """
                tokenTransformation: {credentialRef: {secret: {name: api}}, apiKey: {\
                targetHeaders: {cel: '["authorization", "x-api-key"].filter(h, h in request.headers)'},\
                 value: {cel: 'header.value.replace("PLACEHOLDER", token)'}}}""")));

        stage.inspected(origin.port()).ask(head("GET /", "X-Api-Key: PLACEHOLDER", "Origin: PLACEHOLDER"));

        assertThat(origin.onlyRequest().header("x-api-key")).isEqualTo(KEY);
        assertThat(origin.onlyRequest().header("origin")).isEqualTo("PLACEHOLDER");
    }
}

package dev.toolgate.analysis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the commands for authors make of the types AliyunSTS and OAuth2. */
class TokenTypesTest {
    private static final String CLOUD = "--policy=examples/cloud-agent";
    private static final String ECS = "ecs.cn-hangzhou.aliyuncs.com";
    private static final String SIGNED = "/?AccessKeyId=a&SignatureMethod=HMAC-SHA1&Signature=b";

    @RegisterExtension
    final Stage stage = new Stage();

    private String file(String name, String text) throws IOException {
        return Files.writeString(stage.folder().resolve(name), text).toString();
    }

    @Test
    void aTableCanTestBoth() throws IOException {
        String table = file("cases.yaml", """
                callers:
                  cloud: {namespace: agent-workloads, labels: {app: cloud-agent}}
                  wiki: {namespace: agent-workloads, labels: {app: wiki-agent}}
                cases:
                  - {caller: cloud, url: "https://%1$s%2$s", expect: allowed}
                  - {caller: cloud, url: "https://%1$s/", expect: denied, reason: credential_failed}
                  - {caller: wiki, url: "https://wiki.example.com/api/pages", expect: allowed, rule: pages}
                  - {caller: wiki, url: "https://login.example.com/oauth/device", body: "{}", expect: allowed, reason: oauth_answered}
                  - {caller: wiki, url: "https://login.example.com/oauth/%%74oken", body: "{}", expect: denied, reason: block}
                  - caller: wiki
                    url: https://login.example.com/oauth/token
                    headers: {content-type: application/x-www-form-urlencoded}
                    body: grant_type=password
                    expect: denied
                    reason: oauth_refused
                """.formatted(ECS, SIGNED));

        Command run = Command.run(
                List.of("test", "--policy=examples/cloud-agent/profile.yaml", "--policy=examples/oauth-agent", table));

        assertThat(run.exit()).as("%s", run).isZero();
        assertThat(run.out()).contains("6 passed");
    }

    @Test
    void checkNamesTheEntriesThatASecretLacks() throws IOException {
        String policy = file(
                "cloud.yaml",
                Files.readString(Path.of("examples/cloud-agent/profile.yaml")).replace("securityToken", "apiKey"));

        assertThat(Command.run(List.of("check", policy)).out())
                .contains("missing-secret", "has no securityToken")
                .doesNotContain("example-secret");
    }

    @Test
    void aLoggedCallIsNotTakenForOneWithoutItsSignature() throws Exception {
        Origin origin = stage.tlsOrigin(ECS);
        stage.serve(CLOUD, "--resolve=" + ECS + "=127.0.0.1");
        stage.client()
                .build()
                .send(
                        HttpRequest.newBuilder(URI.create("https://" + ECS + ":" + origin.port() + SIGNED))
                                .build(),
                        HttpResponse.BodyHandlers.discarding());
        String id = stage.decision("rules_passed").path("id").asString();

        Command run = Command.run(List.of(
                "explain",
                CLOUD,
                "--allow-destination=127.0.0.1",
                "--decision-log=" + stage.folder().resolve("state/decisions.jsonl"),
                "--decision=" + id));

        assertThat(run.out()).as("%s", run).contains("[AliyunSTS]", "UNKNOWN", "how the request was signed");
    }
}

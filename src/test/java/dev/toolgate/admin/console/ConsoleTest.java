package dev.toolgate.admin.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.net.Addresses;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class ConsoleTest {
    private static final String LOCAL = "Host: localhost\r\n";

    @RegisterExtension
    final Stage stage = new Stage();

    @Test
    void onLoopbackOnlyALoopbackHostIsAnswered() throws Exception {
        stage.start(Stage.ALLOW_LIST);

        for (String host : List.of("localhost:1", "LOCALHOST", "127.0.0.1:9128", "[::1]:9128")) {
            assertThat(get("/console/api/tools", "Host: " + host + "\r\n").status())
                    .as(host)
                    .isEqualTo(200);
        }
        for (String fields : List.of(
                "Host: other.test\r\n", "Host: localhost.test\r\n", "Host: a b\r\n", "", LOCAL + "Host: a.test\r\n")) {
            assertThat(get("/console/api/tools", fields).status()).as(fields).isIn(400, 403);
        }
        assertThat(get("/console/", "Host: other.test\r\n").status()).isEqualTo(403);
        assertThat(get("/healthz", "Host: other.test\r\n").status()).isEqualTo(200);
    }

    @Test
    void offLoopbackItIsServedOnlyWithAToken() {
        for (String listener : List.of("0.0.0.0", "::", "192.0.2.1")) {
            assertThat(new ConsoleAccess(Addresses.parse(listener), false).refusal(List.of("localhost")))
                    .contains("--admin-token-file");
            assertThat(new ConsoleAccess(Addresses.parse(listener), true).refusal(List.of("gateway.test")))
                    .isNull();
        }
    }

    @Test
    void theTokenGuardsAllDataAndNoFile() throws Exception {
        Path token = Files.writeString(stage.folder().resolve("token"), "s3cret");
        stage.start(Stage.ALLOW_LIST, "--admin-token-file=" + token);

        for (String route : List.of("overview", "decisions", "tools", "policies")) {
            assertThat(get("/console/api/" + route, LOCAL).status()).isEqualTo(401);
            assertThat(get("/console/api/" + route, LOCAL + "Authorization: Bearer s3cret\r\n")
                            .status())
                    .isEqualTo(200);
        }
        for (String route : List.of("api/decisions/1", "api/allow-list", "main.js/../api/tools", "Console.class")) {
            assertThat(get("/console/" + route, LOCAL).status()).isEqualTo(401);
        }
        try (Stream<Path> files = Files.list(Path.of("src/main/resources/dev/toolgate/admin/console"))) {
            for (Path file : files.toList()) {
                Message reply = get(Console.PATH + file.getFileName().toString().replace("index.html", ""), LOCAL);
                assertThat(reply.body()).as("%s", file).isEqualTo(Files.readAllBytes(file));
                assertThat(reply.header("Content-Security-Policy")).startsWith("default-src 'none'");
            }
        }
    }

    @Test
    void badRequestsAreToldWhy() throws Exception {
        stage.start(Stage.ALLOW_LIST);

        assertThat(get("/console/api/decisions?pod=x", LOCAL).text()).contains("the filters are");
        assertThat(get("/console/api/decisions?outcome=blocked", LOCAL).text()).contains("would_deny");
        assertThat(get("/console/api/decisions?q=%zz", LOCAL).status()).isEqualTo(400);
        assertThat(get("/console/api/decisions?tool=%5Cx", LOCAL).text()).contains("JSON string");
        assertThat(get("/console/api/decisions?q=" + "x".repeat(5000), LOCAL).status())
                .isEqualTo(414);
        assertThat(get("/console/api/decisions/gone", LOCAL).text()).contains("decision log");
        assertThat(get("/console/Console.class", LOCAL).status()).isEqualTo(404);
    }

    @Test
    void aDecisionIsExplainedByThePresentPolicyEvenAfterItsPodHasGone() throws Exception {
        Origin origin = stage.tlsOrigin().answers(Origin.OK);
        stage.start(Stage.ALLOW_LIST);
        String id = Scene.call(stage, origin, "/mcp", "delete_record").header("X-Toolgate-Decision");
        assertThat(origin.received()).isEmpty();
        await().until(() -> api("decisions?q=" + id).path("matched").asInt() == 1);

        stage.write("pods.yaml", Stage.PODS.replace("name: research", "name: successor"));
        stage.write("policy.yaml", Stage.ALLOW_LIST.replace("read_file", "delete_record"));

        await().untilAsserted(() -> {
            JsonNode explained = api("decisions/" + id);
            assertThat(explained.at("/line/outcome").asString()).isEqualTo("denied");
            assertThat(explained.at("/explanation/verdict").asString()).isEqualTo("allowed");
        });
    }

    @Test
    void eachPolicyHasItsStateAndTheUrgentComeFirst() throws Exception {
        stage.start(Scene.POLICY);
        assertThat(states()).containsExactly("trial observing 1", "idle selects_nothing 0", "profile in_force 2");

        stage.write("policy.yaml", Scene.POLICY.replace("denyResponse", "denyRespons"));
        stage.write("new.yaml", Scene.IDLE_GUARD.replace("idle", "new").replace("prompts", "promts"));

        await().untilAsserted(() -> assertThat(states())
                .containsExactly("new invalid ", "profile stale 2", "trial observing 1", "idle selects_nothing 0"));
        assertThat(api("policies").at("/policies/0/errors/0").asString()).contains("new.yaml:", "promts");
        assertThat(api("policies").at("/policies/1/errors/0").asString()).contains("policy.yaml:", "denyRespons");

        stage.write("policy.yaml", "a: [");

        await().untilAsserted(() -> assertThat(states()).contains("trial stale,observing 1"));
        JsonNode statuses = api("policies");
        assertThat(statuses.at("/fileErrors/0").asString()).contains("policy.yaml");
        assertThat(statuses.at("/policies/1/errors")).isEqualTo(statuses.path("fileErrors"));
    }

    private List<String> states() throws IOException {
        return api("policies")
                .path("policies")
                .valueStream()
                .map(policy -> policy.path("name").asString().replace("agents/", "") + " "
                        + policy.path("states").toString().replaceAll("[\\[\\]\"]", "") + " "
                        + policy.path("pods").asString())
                .toList();
    }

    private JsonNode api(String route) throws IOException {
        return JsonMapper.shared().readTree(get("/console/api/" + route, LOCAL).body());
    }

    private Message get(String target, String fields) throws IOException {
        try (Wire wire =
                Wire.on(new Socket(Stage.LOOPBACK, stage.server().adminAddress().getPort()))) {
            return wire.ask("GET " + target + " HTTP/1.1\r\n" + fields + "\r\n");
        }
    }

    @Test
    void anAllowListOutlivesItsPodsAndLeavesOutTheirMarks() throws Exception {
        Origin origin = stage.tlsOrigin().answers(Origin.OK);
        stage.start(Scene.GUARDED + Scene.TWINS);
        Scene.callFrom(stage, 3, origin.port(), "read_file");
        Scene.callFrom(stage, 3, origin.port(), "send_mail");
        await().until(() -> api("decisions").path("total").asInt() == 2);

        stage.write("pods.yaml", Stage.PODS.replace("research", "successor"));
        stage.change(Scene.GUARDED);

        assertThat(api("allow-list?workload=agents/research").path("yaml").asString())
                .contains("\"app\": \"research\"", "- \"read_file\" # 1 call", "tool send_mail: argument_denied")
                .doesNotContain("mark.toolgate.dev");
        assertThat(get("/console/api/allow-list?workload=agents/none", LOCAL).text())
                .contains("toolgate learn");
    }

    @Test
    void aWorkloadWithNoLabelGetsNoAllowListThatSelectsEveryPod() throws Exception {
        stage.start(Stage.ALLOW_LIST + Scene.TWINS.replace("app: research", ""));
        Scene.callFrom(stage, 3, stage.tlsOrigin().answers(Origin.OK).port(), "read_file");

        await().untilAsserted(() -> assertThat(get("/console/api/allow-list?workload=agents/" + Scene.TWIN + "1", LOCAL)
                        .text())
                .contains("share no lasting label"));
    }
}

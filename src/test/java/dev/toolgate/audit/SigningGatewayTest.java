package dev.toolgate.audit;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.post;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SigningGatewayTest {
    @RegisterExtension
    final Stage stage = new Stage();

    @Test
    void decisionsNameTheirPolicyAndCheckpointsReachTheWebhook() throws Exception {
        Origin receiver = stage.plainOrigin();
        stage.start(ALLOW_LIST, "--checkpoint-webhook=http://127.0.0.1:" + receiver.port() + "/");
        String first = version();
        stage.change("# A comment, another layout, a Pod and a Secret.\n"
                + ALLOW_LIST.replace("{body: tool not allowed}", "{\"body\": 'tool not allowed'}")
                + "---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {apiKey: k}}");
        assertThat(version()).isEqualTo(first).matches("[0-9a-f]{16}");
        stage.change(ALLOW_LIST.replace("[read_file]", "[read_file, move_file]"));
        String second = version();
        assertThat(second).isNotEqualTo(first);
        stage.server().close();
        stage.start(ALLOW_LIST);
        assertThat(version()).isEqualTo(first);
        stage.server().close();

        List<String> received = receiver.requests().stream().map(Message::text).toList();
        assertThat(received)
                .anyMatch(json -> json.contains("\"start\"") && json.contains(first))
                .anyMatch(json -> json.contains("\"policy\"") && json.contains(second))
                .anyMatch(json -> json.contains("\"stop\""));
        Path kept = Files.write(stage.folder().resolve("kept"), received);
        assertThat(SignedLogTest.toolgate(
                        "verify", "--state=" + stage.folder().resolve("state"), "--checkpoint=" + kept))
                .startsWith("0 ")
                .contains(stage.decisions().size() + " lines signed", "agree: " + received.size());
    }

    private String version() throws IOException {
        return stage.decision(stage.proxy().ask(post("http://" + MCP + "/mcp", call("delete_record"))))
                .path("policyVersion")
                .asString();
    }
}

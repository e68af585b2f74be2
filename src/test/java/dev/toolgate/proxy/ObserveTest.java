package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class ObserveTest {
    private static final String OBSERVING =
            ALLOW_LIST.replace("namespace: agents}", "namespace: agents, annotations: {toolgate.dev/mode: observe}}");

    @RegisterExtension
    final Stage stage = new Stage();

    @Test
    void aCallThatWouldBeDeniedArrivesAndIsLoggedAsSuch() throws Exception {
        Origin origin = stage.tlsOrigin();

        stage.start(OBSERVING).inspected(origin.port()).ask(post("/mcp", call("delete_record")));

        assertThat(origin.onlyRequest().text()).isEqualTo(call("delete_record"));
        JsonNode record = stage.decision("no_rule_matched");
        assertThat(Stream.of("result", "tool", "wouldDeny", "wouldDenyProfile", "wouldDenyRule")
                        .map(field -> record.path(field).asString()))
                .containsExactly("passthrough", "delete_record", "tool_denied", "agents/profile", "tools");
    }

    @Test
    void aBodyTooLargeToObserveStillArrivesWhole() throws Exception {
        Origin origin = stage.tlsOrigin();
        String piece = "x".repeat(3000);
        Wire wire = stage.start(OBSERVING, "--max-body-size=4096").inspected(origin.port());

        wire.ask(head("POST /mcp", "Transfer-Encoding: chunked")
                + Message.chunk(piece).repeat(40)
                + Message.chunk(""));

        assertThat(origin.onlyRequest().text()).isEqualTo(piece.repeat(40));
        assertThat(stage.decision("no_rule_matched").path("wouldDeny").asString())
                .isEqualTo("body_too_large");
    }

    @Test
    void aMisspeltModeIsAnErrorRatherThanEnforcement() {
        assertThatThrownBy(() -> stage.start(OBSERVING.replace("observe}", "observ}")))
                .hasMessageContaining("did you mean observe?");
    }
}

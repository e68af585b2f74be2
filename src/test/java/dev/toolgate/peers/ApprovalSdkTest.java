package dev.toolgate.peers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.stage.Approver;
import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The official client and server, with a person between them who is slower than the client's timeout. */
@Tag("peers")
class ApprovalSdkTest {
    @RegisterExtension
    final Stage stage = new Stage();

    private final Peers peers = new Peers(stage);

    @ParameterizedTest
    @CsvSource({"progress, outlasted", "retry, error"})
    void theCallRunsOnce(String mode, String late) throws Exception {
        Peers.Server server = peers.serve("records-server.js");
        stage.start(Stage.guard("tools: [{names: [delete_record], approval: {}}]"));
        Program client =
                peers.sandboxed(Peers.installed("node"), Peers.script("patient-client.js"), server.url("/mcp"), mode);
        client.awaitLine(late);
        if (mode.equals("retry")) {
            stage.decision("caller_hung_up");
        }
        assertThat(server.program().lines("ran")).isEmpty();
        Approver person = Approver.of(stage);
        person.does("approve", person.next());
        assertThat(client.succeeds()).endsWith("result deleted");
        assertThat(server.program().lines("ran")).containsExactly("delete_record");
    }
}

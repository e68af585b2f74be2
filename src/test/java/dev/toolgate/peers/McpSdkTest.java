package dev.toolgate.peers;

import static dev.toolgate.peers.Peers.installed;
import static dev.toolgate.peers.Peers.script;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;

import com.google.common.collect.ObjectArrays;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The official TypeScript and Python clients, through inspected TLS, to a server built with the TypeScript SDK. */
@Tag("peers")
class McpSdkTest {
    private static final String TOOLS = "tools read_file delete_record";
    private static final String ALLOWED_CALL = """
            progress 50/100
            asked Which file?
            result contents of notes.txt""";

    @RegisterExtension
    final Stage stage = new Stage();

    private final Peers peers = new Peers(stage);
    private Peers.Server server;

    @BeforeEach
    void serve() throws IOException {
        server = peers.serve("records-server.js");
    }

    @ParameterizedTest
    @CsvSource({"sdk1-client.js, 2025-11-25", "sdk2-client.js, 2026-07-28"})
    void aTypeScriptSessionGoesOnAfterADeniedTool(String client, String version) throws Exception {
        stage.start(Stage.ALLOW_LIST);

        List<String> seen = peers.sandboxed(installed("node"), script(client), server.url("/mcp"))
                .succeeds();

        assertLinesMatch(
                transcript("version " + version, TOOLS, ALLOWED_CALL, "error .*tool not allowed", ALLOWED_CALL), seen);
        assertDeniedWhileTheseRan("read_file", "read_file");
    }

    @Test
    void aPythonSessionRunsToItsEnd() throws Exception {
        stage.start(Stage.ALLOW_LIST);

        assertThat(python("read_file")).isEqualTo(transcript("version 2025-11-25", TOOLS, ALLOWED_CALL));
        await().untilAsserted(() -> assertThat(stage.decisions())
                .anyMatch(record -> record.path("method").asString().equals("DELETE")
                        && record.path("status").asInt() == 200));
    }

    @Test
    void thePythonSdkLosesItsSessionToA403() throws Exception {
        stage.start(Stage.ALLOW_LIST);

        assertThat(python("read_file", "delete_record", "read_file"))
                .isEqualTo(transcript("version 2025-11-25", TOOLS, ALLOWED_CALL, "session lost 403"));
        assertDeniedWhileTheseRan("read_file");
    }

    /** The body goes as plain text and cannot carry the id of the call, so the SDK never takes it for the answer. */
    @Test
    void aDenialWithStatus200KeepsThePythonSessionButLeavesTheCallToTimeOut() throws Exception {
        stage.start(Stage.profile("""
                - name: tools
                  match: [{domains: [mcp.example.com]}]
                  actions:
                    mcpToolPolicy:
                      denyResponse:
                        statusCode: 200
                        body: '{"jsonrpc":"2.0","id":null,"error":{"code":-32602,"message":"tool not allowed"}}'
                      rules: [{method: tools/call, toolNames: [read_file], action: allow}]
                """));

        assertLinesMatch(
                transcript("version 2025-11-25", TOOLS, "error Timed out .*", ALLOWED_CALL),
                python("delete_record", "read_file"));
        assertDeniedWhileTheseRan("read_file");
    }

    private List<String> python(String... tools) throws Exception {
        String[] client = {installed("python"), script("python_client.py"), server.url("/mcp")};
        return peers.sandboxed(ObjectArrays.concat(client, tools, String.class)).succeeds();
    }

    private void assertDeniedWhileTheseRan(String... handlers) {
        assertThat(server.program().lines("ran")).containsExactly(handlers);
        assertThat(stage.decision("tool_denied").path("tool").asString()).isEqualTo("delete_record");
    }

    private static List<String> transcript(String... parts) {
        return Stream.of(parts).flatMap(String::lines).toList();
    }
}

package dev.toolgate.peers;

import static dev.toolgate.peers.Peers.installed;
import static dev.toolgate.peers.Peers.script;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.stage.Envoy;
import dev.toolgate.stage.Pin;
import dev.toolgate.stage.Stage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The official clients and the reference filesystem server, under a ToolGuard. */
@Tag("peers")
class GuardedSessionTest {
    @RegisterExtension
    final Stage stage = new Stage();

    private final Peers peers = new Peers(stage);

    @ParameterizedTest
    @CsvSource({
        "node, sdk1-client.js, 2025-11-25",
        "node, sdk2-client.js, 2026-07-28",
        "python, python_client.py, 2025-11-25"
    })
    void aClientSeesOnlyAllowedToolsReadsTheDenialAndGoesOn(String runtime, String client, String version)
            throws Exception {
        Peers.Server server = peers.serve("records-server.js");
        String pin = Pin.of(stage, server.port(), "read_file", "--mcp-version=" + version);
        stage.start(Stage.ALLOW_LIST + Stage.guard("tools: [{names: [read_file], pin: '" + pin + "'}]"));

        List<String> seen = peers.sandboxed(
                        installed(runtime),
                        script(client),
                        server.url("/mcp"),
                        "read_file",
                        "delete_record",
                        "read_file")
                .succeeds();

        assertThat(seen)
                .filteredOn(line -> !line.startsWith("progress") && !line.startsWith("asked"))
                .containsExactly(
                        "version " + version,
                        "tools read_file",
                        "result contents of notes.txt",
                        "tool error tool not allowed",
                        "result contents of notes.txt");
        assertThat(server.program().lines("ran")).containsExactly("read_file", "read_file");
        assertThat(stage.decision("tool_denied").path("result").asString()).isEqualTo("blocked");
    }

    @Test
    void aClientWorksBehindEnvoy() throws Exception {
        Peers.Server server = peers.serve("records-server.js");
        stage.start(
                Stage.ALLOW_LIST + Stage.guard("tools: [{names: [read_file], require: [{expression: 'true'}]}]"),
                "--ext-proc-listen=127.0.0.1:0");
        // The client speaks plain HTTP to Envoy, which opens the TLS.
        int envoy = Envoy.start(stage, true);

        List<String> seen = peers.direct(
                        "env",
                        "http_proxy=http://127.0.0.1:" + envoy,
                        installed("python"),
                        script("python_client.py"),
                        "http://" + server.authority() + "/mcp",
                        "read_file",
                        "delete_record")
                .succeeds();

        assertThat(seen)
                .containsSubsequence("tools read_file", "result contents of notes.txt", "tool error tool not allowed");
        assertThat(server.program().lines("ran")).containsExactly("read_file");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/mcp", "/sse"})
    void aForbiddenPathNeverArrivesAtTheFilesystemServer(String transport) throws Exception {
        Path folder = stage.folder().toRealPath();
        Path workspace = Files.createDirectory(folder.resolve("workspace"));
        String notes =
                Files.writeString(workspace.resolve("notes.txt"), "notes").toString();
        String secret =
                Files.writeString(folder.resolve("workspace.key"), "secret").toString();
        Peers.Server server = peers.serve("filesystem-bridge.js");
        stage.start(Stage.guard("""
                tools:
                  - require:
                      - expression: tool == "read_text_file"
                      - {expression: 'pathWithin(args.path, "%s")', message: only the workspace}
                """.formatted(workspace)));

        List<String> seen = peers.sandboxed(
                        installed("node"),
                        script("filesystem-client.js"),
                        server.url(transport),
                        secret,
                        workspace + "/../workspace.key",
                        notes)
                .succeeds();

        assertThat(seen)
                .containsExactly(
                        "tools read_text_file",
                        "tool error only the workspace",
                        "tool error only the workspace",
                        "result notes");
        assertThat(server.program().lines("arrived")).containsExactly("read_text_file " + notes);
    }
}

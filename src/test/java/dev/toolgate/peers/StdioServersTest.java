package dev.toolgate.peers;

import static dev.toolgate.peers.Peers.installed;
import static dev.toolgate.peers.Peers.script;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.MoreFiles;
import dev.toolgate.cli.Toolgate;
import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

/** The official SDKs and the reference servers, through {@code toolgate stdio} and {@code run --mcp-config}. */
@Tag("peers")
class StdioServersTest {
    private static final List<String> JAVA = List.of(
            Runs.JAVA, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", System.getProperty("java.class.path"));
    private static final String WRITTEN = "Successfully wrote to written.txt";

    @RegisterExtension
    final Stage stage = new Stage();

    @BeforeEach
    void writePolicy() throws IOException {
        stage.write("policy.yaml", Stage.profile("""
    - name: read-only
      match: [{domains: ["*.stdio.internal"]}]
      actions:
        mcpToolPolicy:
          denyResponse: {body: read only}
          rules: [{method: tools/call, toolNames: [write_file], action: deny}, {method: tools/call, action: allow}]
    - name: servers-stay-home
      match: [{domains: [other.test]}]
      actions: {block: {body: stay home}}
    """));
        Files.writeString(stage.folder().resolve("notes.txt"), "notes");
    }

    @ParameterizedTest
    @ValueSource(strings = {"TypeScript", "Python", "Java"})
    void bothPathsWorkAsADirectConnectionDoesButForTheDeniedCall(String sdk) throws Exception {
        List<String> client = switch (sdk) {
            case "TypeScript" -> List.of(installed("node"), script("reference-client.js"));
            case "Python" -> List.of(installed("python"), script("reference_client.py"));
            default -> join(JAVA, ReferenceClient.class.getName());
        };
        configure("direct.json", (name, server) -> server);
        configure("wrapped.json", (name, server) -> toolgate(server, "stdio", "--name=" + name, "--state=state"));

        Program wrapped = start(join(client, "wrapped.json"));
        Program sandboxed = start(toolgate(join(client, "/run/toolgate/mcp.json"), "run", "--mcp-config=direct.json"));
        List<List<String>> judged = List.of(wrapped.succeeds(), sandboxed.succeeds());

        assertThat(stage.folder().resolve("written.txt")).doesNotExist();
        List<String> direct = start(join(client, "direct.json")).succeeds();
        assertThat(direct).contains("notes", WRITTEN);
        assertThat(judged)
                .containsOnly(direct.stream()
                        .map(line -> line.replace(WRITTEN, "read only"))
                        .toList());
    }

    @Test
    void theAgentGetsNeitherAServersEnvironmentNorAnotherWayToIt() throws Exception {
        Files.writeString(stage.folder().resolve("servers.json"), """
    {"mcpServers": {"keyed": {"command": "sh", "args": ["-c", "echo $KEY > key; cat > arrived"], "env": {"KEY": "${SOURCE}"}}}}
    """);
        String agent = """
    until [ -s key ]; do sleep 0.1; done
    cat servers.json /run/toolgate/mcp.json /proc/*/environ 2>/dev/null | grep -ac 'sesame\\|SOURCE'
    for url in https://keyed.stdio.internal/other https://keyed.stdio.internal:8443/mcp http://keyed.stdio.internal:443/mcp; do
      curl -s -o /dev/null -w '%{http_code}\\n' -d '{"id":1,"method":"initialize"}' $url
    done
    """;

        Program run = Program.start(
                stage,
                Map.of("SOURCE", "sesame"),
                toolgate(List.of("bash", "-c", agent), "run", "--mcp-config=servers.json"));

        assertThat(run.succeeds()).containsExactly("0", "404", "502", "502");
        assertThat(stage.folder().resolve("key")).hasContent("sesame");
        assertThat(stage.folder().resolve("arrived")).isEmptyFile();
    }

    @Test
    void aConfinedServerIsAPodOfItsOwnAndKeepsItsExitCode() throws Exception {
        Program run = start(toolgate(
                List.of("sh", "-c", "curl -s http://other.test/ >&2; exit 7"),
                "stdio",
                "--name=web",
                "--confine",
                "--state=state",
                "--resolve=other.test=127.0.0.1",
                "--allow-destination=127.0.0.1"));

        assertThat(run.exitCode()).isEqualTo(7);
        assertThat(run.errors()).contains("stay home");
        assertThat(MoreFiles.listFiles(stage.folder().resolve("state")))
                .anySatisfy(log -> assertThat(log).content().contains("toolgate-mcp-web"));
    }

    private void configure(String file, BiFunction<String, List<String>, List<String>> wrap) {
        Map<String, Object> servers = new HashMap<>();
        Map.of("everything", reference("everything", "stdio"), "files", reference("filesystem", "."))
                .forEach((name, server) -> {
                    List<String> line = wrap.apply(name, server);
                    servers.put(name, Map.of("command", line.get(0), "args", line.subList(1, line.size())));
                });
        JsonMapper.shared().writeValue(stage.folder().resolve(file), Map.of("mcpServers", servers));
    }

    private static List<String> reference(String name, String argument) {
        return List.of(
                installed("node"),
                script("node_modules/@modelcontextprotocol/server-" + name + "/dist/index.js"),
                argument);
    }

    private static List<String> toolgate(List<String> command, String... arguments) {
        return join(join(join(join(JAVA, Toolgate.class.getName()), arguments), "--"), command.toArray(String[]::new));
    }

    private static List<String> join(List<String> first, String... more) {
        return Stream.concat(first.stream(), Stream.of(more)).toList();
    }

    private Program start(List<String> command) throws IOException {
        return Program.start(stage, Map.of(), command);
    }
}

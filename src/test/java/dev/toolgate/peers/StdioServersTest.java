package dev.toolgate.peers;

import static dev.toolgate.peers.Peers.installed;
import static dev.toolgate.peers.Peers.script;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.io.MoreFiles;
import dev.toolgate.cli.Toolgate;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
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

    @ParameterizedTest
    @ValueSource(strings = {"--name=job", "--write=.", "--allow-nested-sandbox", "--write=. --allow-nested-sandbox"})
    void theAgentGetsNeitherAServersEnvironmentNorAnotherWayToIt(String flags) throws Exception {
        Files.writeString(stage.folder().resolve("servers.json"), """
    {"mcpServers": {"keyed": {"command": "sh", "args": ["-c", "echo $KEY > key; cat > arrived"], "env": {"KEY": "${SOURCE}"}}}}
    """);
        String agent = """
    until [ -s key ]; do sleep 0.1; done
    grep -o 'https://[a-z./]*' /run/toolgate/mcp.json
    touch /run/toolgate/mcp.json 2>/dev/null && echo writable
    files='cat servers.json /run/toolgate/mcp.json /proc/*/environ'
    { sh -c "$files"; unshare -Urm sh -c "umount servers.json; $files"; } 2>/dev/null | grep -ac 'sesame\\|SOURCE'
    for url in https://keyed.stdio.internal/other https://keyed.stdio.internal:8443/mcp http://keyed.stdio.internal:443/mcp; do
      curl -s --noproxy '*' -o /dev/null -w '%{http_code}\\n' -d '{"id":1,"method":"initialize"}' $url
    done
    """;

        Program run = Program.start(
                stage,
                Map.of("SOURCE", "sesame"),
                toolgate(List.of("bash", "-c", agent), ("run --mcp-config=servers.json " + flags).split(" ")));

        assertThat(run.succeeds()).containsExactly("https://keyed.stdio.internal/mcp", "0", "404", "502", "502");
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
        assertThat(log()).anyMatch(line -> line.contains("toolgate-mcp-web"));
    }

    @Test
    void eachServerIsCapturedAsItsOwnPodAndKeepsToTheAgentsWrites() throws Exception {
        Files.createDirectory(stage.folder().resolve("out"));
        Files.writeString(stage.folder().resolve("server.sh"), """
    touch stray
    env -i curl -s http://other.test/$1 > out/$1
    cat
    """);
        Files.writeString(stage.folder().resolve("servers.json"), """
    {"mcpServers": {"a": {"command": "sh", "args": ["server.sh", "a"]}, "b": {"command": "sh", "args": ["server.sh", "b"]}}}
    """);

        Program run = start(toolgate(
                List.of(
                        "sh",
                        "-c",
                        "until [ -s out/a -a -s out/b ]; do sleep 0.1; done; find /run -maxdepth 1 -type d -writable"),
                "run",
                "--mcp-config=servers.json",
                "--write=out",
                "--state=state",
                "--resolve=other.test=127.0.0.1",
                "--allow-destination=127.0.0.1"));

        assertThat(run.succeeds()).isEmpty();

        assertThat(stage.folder().resolve("stray")).doesNotExist();
        for (String name : List.of("a", "b")) {
            assertThat(stage.folder().resolve("out/" + name)).hasContent("stay home");
            assertThat(log())
                    .filteredOn(line -> line.contains("\"/" + name + "\""))
                    .singleElement()
                    .asString()
                    .contains("toolgate-mcp-" + name);
        }
    }

    @Test
    void noServerStartsOnceAHiddenPathHasMovedUnderNestedSandboxes() throws Exception {
        Path config = Files.writeString(stage.folder().resolve("servers.json"), """
    {"mcpServers": {"a": {"command": "sh", "args": ["-c", "echo >> starts"]}}}
    """);
        Program run =
                start(toolgate(List.of("sh", "-c", """
    until [ -e moved.json ]; do sleep 0.1; done
    for session in 1 2; do curl -s -d '{"id":1,"method":"initialize"}' https://a.stdio.internal/mcp; done
    """), "run", "--mcp-config=servers.json", "--allow-nested-sandbox"));
        await().atMost(Duration.ofMinutes(1))
                .until(() -> Files.exists(stage.folder().resolve("starts")));

        Files.move(config, config.resolveSibling("moved.json"));

        run.succeeds();
        assertThat(run.errors()).contains("a hidden path was moved");
        assertThat(stage.folder().resolve("starts")).content().hasLineCount(1);
    }

    @Test
    void aConfinedServerUsesASecretThatItCannotRead() throws Exception {
        Origin origin = stage.tlsOrigin();
        stage.write("policy.yaml", Stage.profile("""
    - name: key
      match: [{domains: [other.test]}]
      actions:
        tokenTransformation:
          credentialRef: {kind: Secret, name: key}
          apiKey: {valueTemplate: "Bearer {{ .Token }}"}
    """));
        String server = "echo \"key=$SOURCE.\" >&2; env -i curl -s https://other.test:" + origin.port() + " >&2";

        Program run = Program.start(
                stage,
                Map.of("SOURCE", "sesame"),
                toolgate(
                        List.of("sh", "-c", server),
                        "stdio",
                        "--name=web",
                        "--confine",
                        "--secret=key=env:SOURCE",
                        "--upstream-ca=" + stage.originCa(),
                        "--resolve=other.test=127.0.0.1",
                        "--allow-destination=127.0.0.1"));

        run.succeeds();
        assertThat(run.errors()).contains("key=.");
        assertThat(origin.onlyRequest().header("Authorization")).isEqualTo("Bearer sesame");
    }

    @Test
    void aCalloutJudgesCallsOnBothPathsAndChangesThemOnlyUnderRun() throws Exception {
        Origin provider = stage.plainOrigin().handles((request, wire) -> {
            String rest = request.text().contains("card")
                    ? ", \"action\": \"respond\", \"response\": {\"statusCode\": 422, \"body\": \"no cards\"}"
                    : request.text().contains("draft")
                            ? ", \"request\": {\"body\": "
                                    + JsonMapper.shared().writeValueAsString(Stage.call("edited")) + "}"
                            : "";
            String answer = "{\"version\": \"0.1\"" + rest + "}";
            wire.send("HTTP/1.1 200 OK\r\nContent-Length: " + answer.length() + "\r\n\r\n" + answer);
        });
        stage.write("policy.yaml", Stage.profile("""
    - name: scan
      match: [{domains: ["*.stdio.internal"]}]
      actions: {httpCallout: {provider: {name: scanner}, request: {body: {enabled: true}}}}
    """));
        Files.writeString(
                stage.folder().resolve("callouts.yaml"),
                "providers: [{name: scanner, timeout: 9s, url: 'http://127.0.0.1:" + provider.port() + "'}]");
        Files.write(
                stage.folder().resolve("calls"),
                Stream.of("card", "draft", "plain").map(Stage::call).toList());
        Files.writeString(stage.folder().resolve("server.sh"), """
    while read -r line; do echo "$line" >> $1; echo "$line" | sed 's/"method".*/"result":{}}/'; done
    """);
        Files.writeString(stage.folder().resolve("servers.json"), """
    {"mcpServers": {"a": {"command": "sh", "args": ["server.sh", "served"]}}}
    """);
        String agent = """
    url=https://a.stdio.internal/mcp
    session=$(curl -si -d '{"jsonrpc":"2.0","id":1,"method":"initialize"}' $url | grep -i ^mcp-session-id | tr -d '\\r')
    while read -r call; do curl -s -H "$session" -H 'MCP-Protocol-Version: 2025-11-25' -d "$call" $url; echo; done < calls
    """;

        Program piped = start(join(
                List.of("sh", "-c", "exec \"$@\" < calls", "sh"),
                toolgate(List.of("sh", "server.sh", "piped"), "stdio", "--name=a", "--callout-file=callouts.yaml")
                        .toArray(String[]::new)));
        Program served = start(toolgate(
                List.of("sh", "-c", agent), "run", "--mcp-config=servers.json", "--callout-file=callouts.yaml"));

        List<String> replies = piped.succeeds();
        assertThat(replies).anySatisfy(reply -> assertThat(reply).contains("\"isError\":true", "no cards"));
        assertThat(replies).anySatisfy(reply -> assertThat(reply).contains("\"error\"", "a callout changes this call"));
        assertThat(stage.folder().resolve("piped")).hasContent(Stage.call("plain"));
        assertThat(served.succeeds().get(0)).contains("\"isError\":true", "no cards");
        assertThat(stage.folder().resolve("served"))
                .content()
                .contains("edited", "plain")
                .doesNotContain("card", "draft");
    }

    private List<String> log() throws IOException {
        return Files.readAllLines(MoreFiles.listFiles(stage.folder().resolve("state")).stream()
                .filter(file -> file.toString().endsWith(".jsonl"))
                .findFirst()
                .orElseThrow());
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

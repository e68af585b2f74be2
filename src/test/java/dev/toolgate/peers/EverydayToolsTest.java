package dev.toolgate.peers;

import static dev.toolgate.peers.Peers.installed;
import static dev.toolgate.peers.Peers.script;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ObjectArrays;
import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a sandbox sends besides MCP, from the real programs, through inspected TLS. */
@Tag("peers")
class EverydayToolsTest {
    @RegisterExtension
    final Stage stage = new Stage();

    private final Peers peers = new Peers(stage);

    @BeforeEach
    void start() throws Exception {
        stage.start(Stage.ALLOW_LIST);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1.1", "2"})
    void curlSendsAndReceivesALargeFile(String version) throws Exception {
        Peers.Server server = peers.serve("web-server.js");
        Path sent = noise("sent");

        assertThat(curl(version, "--upload-file", "sent", server.url("/echo"))).containsExactly("200 over " + version);
        assertThat(file("received")).hasSameBinaryContentAs(sent);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1.1", "2"})
    void curlIsRefusedADeniedTool(String version) throws Exception {
        Peers.Server server = peers.serve("web-server.js");

        List<String> outcome = curl(
                version,
                "--header",
                "MCP-Protocol-Version: 2025-11-25",
                "--json",
                Stage.call("delete_record"),
                server.url("/mcp"));

        assertThat(outcome).containsExactly("403 over " + version);
        assertThat(file("received")).hasContent("tool not allowed");
        assertThat(server.program().lines("request")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"HTTP/1.1", "HTTP/2"})
    void gitPushesAndClones(String version) throws Exception {
        Peers.Server server = peers.serve("web-server.js");
        String remote = server.url("/project.git");
        git(version, "init", "--bare", "--initial-branch=main", "project.git");
        git(version, "init", "--initial-branch=main", "work");
        Path committed = noise("work/data");
        git(version, "-C", "work", "add", "data");
        git(
                version,
                "-C",
                "work",
                "-c",
                "user.name=test",
                "-c",
                "user.email=test@example.com",
                "commit",
                "-m",
                "Add data");

        // With libcurl 7.88, git can block on its own pipe if an HTTP/2 window runs out at the end of a streamed push.
        String buffer = "http.postBuffer=" + (version.equals("HTTP/2") ? "8m" : "1m");
        git(version, "-c", buffer, "-C", "work", "push", remote, "main");
        git(version, "clone", remote, "clone");

        assertThat(file("clone/data")).hasSameBinaryContentAs(committed);
        assertThat(server.program().lines("request"))
                .contains("POST /project.git/git-receive-pack", "POST /project.git/git-upload-pack");
    }

    @Test
    void npmInstallsAScopedPackage() throws Exception {
        Peers.Server registry = peers.serve("web-server.js");
        Path packed = noise("greeting/data");
        Files.writeString(file("greeting/package.json"), "{\"name\": \"@acme/greeting\", \"version\": \"1.0.0\"}");
        peers.direct(installed("npm"), "pack", "--offline", "--cache=pack-cache", "./greeting")
                .succeeds();

        peers.sandboxed(
                        installed("npm"),
                        "install",
                        "--prefix=app",
                        "--no-audit",
                        "--registry=" + registry.url("/"),
                        "@acme/greeting")
                .succeeds();

        assertThat(file("app/node_modules/@acme/greeting/data")).hasSameBinaryContentAs(packed);
        assertThat(registry.program().lines("request")).containsExactly("GET /@acme%2fgreeting", "GET /greeting.tgz");
    }

    @Test
    void grpcStreamsBothWaysWithTrailersAndCancellation() throws Exception {
        Peers.Server server = peers.serve("grpc-server.js");

        Program client = peers.sandboxed(installed("node"), script("grpc-client.js"), server.authority());
        client.awaitLine("done");

        assertThat(client.lines())
                .containsExactly(
                        "heard WAIT",
                        "status CANCELLED (Cancelled on client) count=",
                        "status NOT_FOUND (no such room) count=",
                        "heard ONE",
                        "heard TWO",
                        "status OK (OK) count=2",
                        "done");
        // The client is still connected, so it was the stream's reset that reached the server.
        assertThat(server.program().awaitLine("cancelled")).isEqualTo("after 1");
    }

    @Test
    void aWebSocketCarriesMessagesAndItsClosingCode() throws Exception {
        Peers.Server server = peers.serve("web-server.js");

        Program client =
                peers.sandboxed(installed("node"), script("websocket-client.js"), "wss://" + server.authority());

        assertThat(client.succeeds()).containsExactly("heard welcome", "echo intact", "closed 4000");
        assertThat(server.program().awaitLine("closed")).isEqualTo("4000 bye");
    }

    private List<String> curl(String version, String... arguments) throws Exception {
        String[] curl = {
            "curl", "-sS", "--http" + version, "-o", "received", "-w", "%{http_code} over %{http_version}\\n"
        };
        return peers.sandboxed(ObjectArrays.concat(curl, arguments, String.class))
                .succeeds();
    }

    private void git(String version, String... arguments) throws Exception {
        String[] git = {"git", "-c", "http.version=" + version};
        peers.sandboxed(ObjectArrays.concat(git, arguments, String.class)).succeeds();
    }

    /** Large enough to fill HTTP/2 windows, to make curl send {@code Expect} and to make git send chunks. */
    private Path noise(String name) throws IOException {
        byte[] bytes = new byte[3 << 20];
        new Random(1).nextBytes(bytes);
        Files.createDirectories(file(name).getParent());
        return Files.write(file(name), bytes);
    }

    private Path file(String name) {
        return stage.folder().resolve(name);
    }
}

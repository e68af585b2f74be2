package dev.toolgate.analysis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Servlets;
import dev.toolgate.stage.Stage;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.server.McpServer;
import io.modelcontextprotocol.server.McpServerFeatures.SyncToolSpecification;
import io.modelcontextprotocol.server.McpSyncServer;
import io.modelcontextprotocol.server.transport.HttpServletStreamableServerTransportProvider;
import io.modelcontextprotocol.spec.McpSchema.CallToolRequest;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import io.modelcontextprotocol.spec.McpSchema.ServerCapabilities;
import io.modelcontextprotocol.spec.McpSchema.Tool;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The way to a first policy, with the official SDK on both sides of a real gateway. */
class ObserveLearnEnforceTest {
    private static final String WATCH_EVERYTHING = Desk.observing(Stage.profile("""
            - name: watch
              match: [{domains: ["*"]}]
              actions: {mcpToolPolicy: {rules: [{method: tools/call, action: deny}]}}
            """));

    @RegisterExtension
    final Stage stage = new Stage();

    private final List<String> handlersRun = new CopyOnWriteArrayList<>();

    @Test
    void theSameWorkSucceedsAndANewToolIsDenied() throws Exception {
        var provider = HttpServletStreamableServerTransportProvider.builder()
                .mcpEndpoint("/mcp")
                .build();
        McpSyncServer server = McpServer.sync(provider)
                .serverInfo("records", "1")
                .capabilities(ServerCapabilities.builder().tools(false).build())
                .tools(tool("read_file"), tool("search"), tool("delete_record"))
                .build();
        stage.keep(server::close);
        int port = Servlets.serve(stage, provider);
        stage.start(WATCH_EVERYTHING);
        try (McpSyncClient client = client(port)) {
            work(client);
        }
        await().until(() ->
                stage.decisions().stream().filter(record -> record.has("tool")).count() == 3);

        String policy = "--policy=" + stage.folder().resolve("policy");
        String log = stage.folder().resolve("state/decisions.jsonl").toString();
        Command learnt = Command.run(List.of("learn", log, policy, "--pod=agents/research"));
        assertThat(learnt.out())
                .contains("\"read_file\" # 2 calls", "\"search\" # 1 call")
                .doesNotContain("Warning");
        stage.write("policy.yaml", learnt.out());
        Command replay = Command.run(List.of("test", "--replay=" + log, policy, "--allow-destination=127.0.0.1"));
        assertThat(replay.out()).contains(" 0 changed, 0 unknown");

        Origin unseen = stage.plainOrigin();
        await().until(() -> reach(unseen.port()) == 403);
        handlersRun.clear();
        try (McpSyncClient client = client(port)) {
            work(client);
            assertThatThrownBy(() -> call(client, "delete_record")).hasStackTraceContaining("Authorization");
        }
        assertThat(handlersRun).containsExactly("read_file", "search", "read_file");
        assertThat(stage.decision("tool_denied").path("profile").asString()).isEqualTo("agents/learnt");
        assertThat(unseen.received()).isEmpty();
    }

    private int reach(int port) throws IOException {
        return stage.proxy()
                .send("CONNECT " + Stage.OTHER + ":" + port + " HTTP/1.1\r\nHost: " + Stage.OTHER + "\r\n\r\n")
                .head()
                .status();
    }

    private McpSyncClient client(int port) throws IOException {
        return McpClient.sync(HttpClientStreamableHttpTransport.builder("https://" + Stage.MCP + ":" + port)
                        .clientBuilder(stage.client())
                        .build())
                .build();
    }

    private static void work(McpSyncClient client) {
        client.initialize();
        assertThat(client.listTools().tools()).hasSize(3);
        List.of("read_file", "search", "read_file").forEach(tool -> call(client, tool));
    }

    private static void call(McpSyncClient client, String tool) {
        client.callTool(CallToolRequest.builder(tool).arguments(Map.of()).build());
    }

    private SyncToolSpecification tool(String name) {
        return SyncToolSpecification.builder()
                .tool(Tool.builder(name, Map.of("type", "object")).build())
                .callHandler((exchange, request) -> {
                    handlersRun.add(name);
                    return CallToolResult.builder().addTextContent("done").build();
                })
                .build();
    }
}

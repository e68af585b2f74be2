package dev.toolgate.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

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
import io.modelcontextprotocol.spec.McpSchema.TextContent;
import io.modelcontextprotocol.spec.McpSchema.Tool;
import java.net.http.HttpClient;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The official SDK's client, through the gateway and over TLS, to a server built with the same SDK. */
class JavaSdkTest {
    @RegisterExtension
    final Stage stage = new Stage();

    private final List<String> handlersRun = new CopyOnWriteArrayList<>();

    @ParameterizedTest
    @EnumSource(HttpClient.Version.class)
    void aSessionWorksAndADeniedToolNeverRuns(HttpClient.Version version) throws Exception {
        var provider = HttpServletStreamableServerTransportProvider.builder()
                .mcpEndpoint("/mcp")
                .build();
        McpSyncServer server = McpServer.sync(provider)
                .serverInfo("records", "1")
                .capabilities(ServerCapabilities.builder().tools(false).build())
                .tools(tool("read_file"), tool("delete_record"))
                .build();
        stage.keep(server::close);
        int port = Servlets.serve(stage, provider);
        stage.start(Stage.ALLOW_LIST);
        var transport = HttpClientStreamableHttpTransport.builder("https://" + Stage.MCP + ":" + port)
                .clientBuilder(stage.client().version(version))
                .build();

        try (McpSyncClient client = McpClient.sync(transport).build()) {
            assertThat(client.initialize().serverInfo().name()).isEqualTo("records");
            assertThat(client.listTools().tools())
                    .extracting(Tool::name)
                    .containsExactlyInAnyOrder("read_file", "delete_record");
            assertThat(text(client.callTool(request("read_file")))).isEqualTo("ran read_file");
            assertThatThrownBy(() -> client.callTool(request("delete_record")))
                    .hasStackTraceContaining("Authorization");
            assertThat(text(client.callTool(request("read_file")))).isEqualTo("ran read_file");
        }

        assertThat(handlersRun).containsExactly("read_file", "read_file");
        assertThat(stage.decision("tool_denied").path("tool").asString()).isEqualTo("delete_record");
    }

    private SyncToolSpecification tool(String name) {
        return SyncToolSpecification.builder()
                .tool(Tool.builder(name, Map.of("type", "object")).build())
                .callHandler((exchange, request) -> {
                    handlersRun.add(name);
                    return CallToolResult.builder()
                            .addTextContent("ran " + name)
                            .build();
                })
                .build();
    }

    private static CallToolRequest request(String name) {
        return CallToolRequest.builder(name).arguments(Map.of()).build();
    }

    private static String text(CallToolResult result) {
        return ((TextContent) result.content().get(0)).text();
    }
}

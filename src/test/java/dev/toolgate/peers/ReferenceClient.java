package dev.toolgate.peers;

import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.client.transport.ServerParameters;
import io.modelcontextprotocol.client.transport.StdioClientTransport;
import io.modelcontextprotocol.json.McpJsonDefaults;
import io.modelcontextprotocol.spec.McpClientTransport;
import io.modelcontextprotocol.spec.McpSchema.CallToolRequest;
import io.modelcontextprotocol.spec.McpSchema.TextContent;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Uses the reference servers of an mcpServers file with the Java SDK, and prints what the agent sees. */
final class ReferenceClient {
    private static final Duration PATIENCE = Duration.ofSeconds(80);

    private ReferenceClient() {}

    public static void main(String[] arguments) {
        JsonNode servers = JsonMapper.shared().readTree(Path.of(arguments[0])).path("mcpServers");
        try (McpSyncClient everything = connect(servers.path("everything"));
                McpSyncClient files = connect(servers.path("files"))) {
            call(everything, "echo", Map.of("message", "hello"));
            call(files, "read_text_file", Map.of("path", "notes.txt"));
            call(files, "write_file", Map.of("path", "written.txt", "content", ""));
        }
        System.exit(0);
    }

    private static McpSyncClient connect(JsonNode server) {
        McpClientTransport transport = server.has("url")
                ? HttpClientStreamableHttpTransport.builder(server.path("url").asString())
                        .connectTimeout(PATIENCE)
                        .build()
                : new StdioClientTransport(
                        ServerParameters.builder(server.path("command").asString())
                                .args(server.path("args")
                                        .valueStream()
                                        .map(JsonNode::asString)
                                        .toList())
                                .build(),
                        McpJsonDefaults.getMapper());
        McpSyncClient client = McpClient.sync(transport)
                .requestTimeout(PATIENCE)
                .initializationTimeout(PATIENCE)
                .build();
        client.initialize();
        return client;
    }

    private static void call(McpSyncClient client, String tool, Map<String, Object> arguments) {
        System.out.println(((TextContent) client.callTool(CallToolRequest.builder(tool)
                                .arguments(arguments)
                                .build())
                        .content()
                        .get(0))
                .text());
    }
}

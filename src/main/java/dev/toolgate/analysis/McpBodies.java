package dev.toolgate.analysis;

import dev.toolgate.mcp.McpVersions;
import dev.toolgate.net.Body;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Writes what an MCP client would send. */
final class McpBodies {
    static final String VERSION_HEADER = "mcp-protocol-version";
    static final String VERSION = McpVersions.KNOWN.asList().reverse().get(0);

    private McpBodies() {}

    static Body call(String method, @Nullable String tool, @Nullable JsonNode arguments) {
        ObjectNode call = JsonMapper.shared()
                .createObjectNode()
                .put("jsonrpc", "2.0")
                .put("id", 1)
                .put("method", method);
        if (tool != null) {
            ObjectNode params = call.putObject("params").put("name", tool);
            params.set("arguments", arguments == null ? params.objectNode() : arguments);
        }
        return Body.of(JsonMapper.shared().writeValueAsBytes(call));
    }
}

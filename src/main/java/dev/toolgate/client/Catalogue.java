package dev.toolgate.client;

import dev.toolgate.mcp.ListFilter;
import dev.toolgate.mcp.ListKind;
import dev.toolgate.mcp.UnfilterableException;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The tools that a server lists in one revision of MCP, each with the digest that a ToolGuard can pin. */
public record Catalogue(String mcpVersion, List<Tool> tools) {
    private static final String NEWEST_WITH_SESSIONS = "2025-11-25";
    private static final Map<String, String> CLIENT = Map.of("name", "toolgate", "version", "1");
    private static final Map<String, ?> STATELESS_PARAMS = Map.of(
            "_meta",
            Map.of(
                    "io.modelcontextprotocol/protocolVersion",
                    RpcChannel.STATELESS,
                    "io.modelcontextprotocol/clientInfo",
                    CLIENT,
                    "io.modelcontextprotocol/clientCapabilities",
                    Map.of()));

    public record Tool(String name, String pin) {}

    /**
     * Reads every page of the list.
     *
     * @param headers what each request is to carry
     * @param version null for the newest that the server speaks
     */
    public static Catalogue fetch(
            HttpClient client, Endpoint server, HttpRequest.Builder headers, @Nullable String version)
            throws IOException, InterruptedException {
        RpcChannel stateless = new RpcChannel(client, server, headers);
        stateless.useVersion(RpcChannel.STATELESS);
        if (version == null ? supportsStateless(stateless) : version.equals(RpcChannel.STATELESS)) {
            return new Catalogue(RpcChannel.STATELESS, list(stateless, STATELESS_PARAMS));
        }
        RpcChannel session = new RpcChannel(client, server, headers);
        try {
            String offered = version == null ? NEWEST_WITH_SESSIONS : version;
            String agreed = session.call(
                            "initialize",
                            Map.of("protocolVersion", offered, "capabilities", Map.of(), "clientInfo", CLIENT))
                    .result()
                    .path("protocolVersion")
                    .asString("");
            if (!agreed.matches("\\d{4}-\\d\\d-\\d\\d")) {
                throw new RpcChannel.Declined("initialize", "no protocol version");
            }
            session.useVersion(agreed);
            session.sendNotification("notifications/initialized");
            return new Catalogue(agreed, list(session, Map.of()));
        } finally {
            session.endSession();
        }
    }

    private static boolean supportsStateless(RpcChannel stateless) throws IOException, InterruptedException {
        try {
            return stateless
                    .call("server/discover", STATELESS_PARAMS)
                    .result()
                    .path("supportedVersions")
                    .valueStream()
                    .anyMatch(version -> version.asString("").equals(RpcChannel.STATELESS));
        } catch (RpcChannel.Declined olderServer) {
            return false;
        }
    }

    private static List<Tool> list(RpcChannel channel, Map<String, ?> common) throws IOException, InterruptedException {
        List<Tool> tools = new ArrayList<>();
        Map<String, Object> params = new HashMap<>(common);
        Set<String> cursors = new HashSet<>();
        while (true) {
            RpcChannel.Reply page = channel.call("tools/list", params);
            collect(page, tools);
            if (!page.result().path("nextCursor").isString()) {
                return tools;
            }
            String cursor = page.result().path("nextCursor").asString();
            if (!cursors.add(cursor)) {
                throw new RpcChannel.Declined("tools/list", "a cursor that it has given before");
            }
            params.put("cursor", cursor);
        }
    }

    /** Uses the gateway's own list filter, so that the digests are the same as the gateway's. */
    private static void collect(RpcChannel.Reply page, List<Tool> tools) throws RpcChannel.Declined {
        if (!page.result().has("tools")) {
            throw new RpcChannel.Declined("tools/list", "no list");
        }
        try {
            ListFilter.filter(page.text(), (kind, name, digest) -> {
                if (kind == ListKind.TOOLS) {
                    tools.add(new Tool(name, digest.get()));
                }
                return false;
            });
        } catch (UnfilterableException e) {
            throw new RpcChannel.Declined("tools/list", "a list that a guard would refuse: " + e.getMessage());
        }
    }
}

package dev.toolgate.demo;

import com.google.common.collect.Maps;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The MCP side of the demo's server: three tools over a few documents in memory. It guards none of them. */
final class DemoTools {
    private static final JsonMapper JSON = JsonMapper.shared();
    private static final List<String> VERSIONS = List.of("2025-11-25", "2025-06-18");
    private static final int METHOD_NOT_FOUND = -32601;
    private static final int INVALID_PARAMS = -32602;

    private record Tool(String name, String description, String parameter, UnaryOperator<String> body) {}

    private final Map<String, String> documents = new ConcurrentSkipListMap<>(Map.of(
            "notes.txt", "The launch is on Thursday.",
            "customers.csv", "The only copy of the customer list."));
    private final List<Tool> tools = List.of(
            new Tool("read_file", "Reads a document.", "path", path -> found(documents.get(path))),
            new Tool("search_docs", "Lists the documents that hold a phrase.", "query", this::search),
            new Tool("delete_record", "Deletes a document for good.", "path", this::delete));

    /** The JSON-RPC response to a request. */
    ObjectNode answer(JsonNode request) {
        ObjectNode response = JSON.createObjectNode().put("jsonrpc", "2.0").set("id", request.get("id"));
        JsonNode params = request.path("params");
        return switch (request.path("method").stringValue("")) {
            case "initialize" -> response.set("result", initialize(params));
            case "ping" -> response.set("result", JSON.createObjectNode());
            case "tools/list" -> response.set("result", list());
            case "tools/call" ->
                tools.stream()
                        .filter(tool -> tool.name().equals(params.path("name").stringValue("")))
                        .findFirst()
                        .map(tool -> response.set("result", call(tool, params.path("arguments"))))
                        .orElseGet(() -> response.set("error", error(INVALID_PARAMS, "Unknown tool")));
            default -> response.set("error", error(METHOD_NOT_FOUND, "Method not found"));
        };
    }

    private static ObjectNode initialize(JsonNode params) {
        String wanted = params.path("protocolVersion").stringValue("");
        ObjectNode result =
                JSON.createObjectNode().put("protocolVersion", VERSIONS.contains(wanted) ? wanted : VERSIONS.get(0));
        result.putObject("capabilities").putObject("tools");
        result.putObject("serverInfo").put("name", "toolgate-demo").put("version", "1");
        return result;
    }

    private ObjectNode list() {
        ObjectNode result = JSON.createObjectNode();
        ArrayNode listed = result.putArray("tools");
        for (Tool tool : tools) {
            ObjectNode schema = listed.addObject()
                    .put("name", tool.name())
                    .put("description", tool.description())
                    .putObject("inputSchema")
                    .put("type", "object");
            schema.putObject("properties").putObject(tool.parameter()).put("type", "string");
            schema.putArray("required").add(tool.parameter());
        }
        return result;
    }

    private static ObjectNode call(Tool tool, JsonNode arguments) {
        JsonNode argument = arguments.path(tool.parameter());
        if (!argument.isString()) {
            return toolResult("The argument " + tool.parameter() + " must be a string.", true);
        }
        try {
            return toolResult(tool.body().apply(argument.stringValue()), false);
        } catch (NoSuchElementException e) {
            return toolResult("There is no such document.", true);
        }
    }

    private String search(String query) {
        return String.join(
                "\n", Maps.filterValues(documents, text -> text.contains(query)).keySet());
    }

    private String delete(String path) {
        return "Deleted: " + found(documents.remove(path));
    }

    private static String found(@Nullable String document) {
        return Optional.ofNullable(document).orElseThrow();
    }

    private static ObjectNode toolResult(String text, boolean failed) {
        ObjectNode result = JSON.createObjectNode();
        result.putArray("content").addObject().put("type", "text").put("text", text);
        return result.put("isError", failed);
    }

    private static ObjectNode error(int code, String message) {
        return JSON.createObjectNode().put("code", code).put("message", message);
    }
}

package dev.toolgate.stdio;

import com.google.common.primitives.Doubles;
import dev.toolgate.mcp.McpHeaders;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.MissingNode;

/**
 * From 2026-07-28 on, a tool's schema can have arguments repeated in {@code Mcp-Param-*} headers, which the server
 * must compare with the body. A stdio server sees no header, so that is done here, by the lists that it has sent.
 */
final class MirroredArguments {
    private static final JsonPointer ARGUMENTS = JsonPointer.compile("/params/arguments");

    /** For each tool that has any, the place of each header's argument. */
    private final Map<String, Map<String, JsonPointer>> byTool = new ConcurrentHashMap<>();

    /** Takes the answer to a {@code tools/list}. */
    void learn(byte[] list) {
        for (JsonNode tool : read(list).at("/result/tools")) {
            Map<String, JsonPointer> mirrored = new HashMap<>();
            collect(tool.path("inputSchema"), ARGUMENTS, mirrored);
            byTool.compute(tool.path("name").asString(""), (name, former) -> mirrored.isEmpty() ? null : mirrored);
        }
    }

    private static void collect(JsonNode schema, JsonPointer place, Map<String, JsonPointer> mirrored) {
        if (schema.path("x-mcp-header").isString()) {
            mirrored.put("Mcp-Param-" + schema.path("x-mcp-header").asString(), place);
        }
        schema.path("properties")
                .properties()
                .forEach(property -> collect(property.getValue(), place.appendProperty(property.getKey()), mirrored));
    }

    /** The name of a header that is missing from a call of that tool, or says something other than the call does. */
    @Nullable
    String disagreeing(String tool, byte[] call, HttpHeaders headers) {
        Map<String, JsonPointer> mirrored = byTool.getOrDefault(tool, Map.of());
        JsonNode message = mirrored.isEmpty() ? MissingNode.getInstance() : read(call);
        return mirrored.entrySet().stream()
                .filter(entry -> !agree(headers.get(entry.getKey()), message.at(entry.getValue())))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(null);
    }

    private static boolean agree(@Nullable String header, JsonNode argument) {
        if (!argument.isValueNode() || argument.isNull()) {
            return header == null;
        }
        // The padding of Base64 is required, though Java's decoder does without it.
        String text = header == null
                        || (header.startsWith("=?base64?")
                                && header.endsWith("?=")
                                && (header.length() - "=?base64??=".length()) % 4 != 0)
                ? null
                : McpHeaders.decode(header);
        return text != null
                && (text.equals(argument.asString())
                        || (argument.isNumber() && Objects.equals(Doubles.tryParse(text), argument.asDouble())));
    }

    private static JsonNode read(byte[] message) {
        try {
            return JsonMapper.shared().readTree(message);
        } catch (JacksonException e) {
            return MissingNode.getInstance();
        }
    }
}

package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * A tool call as a person is shown it. Each text is JSON, exactly as the caller wrote it.
 *
 * @param rest the message's other members, but for those that a retry changes: its {@code id} and {@code _meta}
 * @param progressToken null unless the caller asked for progress
 */
public record CallText(
        String arguments, String rest, @Nullable String progressToken) {
    /** Nobody reads more, and a Kubernetes object must hold it. */
    public static final int MAX_BYTES = 256 * 1024;

    private static final int MAX_TOKEN = 1024;
    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(TokenStreamFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
            .build();

    /** For a body that {@link McpReader} has found to be one call. Null if it is too large, or nested too deeply. */
    public static @Nullable CallText read(Headers headers, Body body) {
        if (body.size() > MAX_BYTES) {
            return null; // however little it decodes to, decoding it would hold up an event loop
        }
        try (DecodedBody decoded =
                new DecodedBody(body, ContentHeaders.codings(headers).orElseThrow(), MAX_BYTES)) {
            byte[] bytes = decoded.stream().readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                return null;
            }
            String text = new String(bytes, UTF_8);
            Map<String, String> message = members(text.substring(text.indexOf('{')));
            Map<String, String> params = members(message.remove("params"));
            String arguments = requireNonNullElse(params.remove("arguments"), "");
            String token = members(params.remove("_meta")).get("progressToken");
            params.remove("name");
            message.keySet().removeAll(Set.of("jsonrpc", "id", "method"));
            if (!params.isEmpty()) {
                message.put("params", object(params));
            }
            return new CallText(arguments, message.isEmpty() ? "" : object(message), isToken(token) ? token : null);
        } catch (IOException | JacksonException e) {
            return null;
        }
    }

    /** The id of the request that a {@code notifications/cancelled} gives up, as {@link ParsedBody.Message} spells it. */
    public static @Nullable String cancelledId(Body notification) {
        if (notification.size() > MAX_BYTES) {
            return null;
        }
        try {
            JsonNode id = JsonMapper.shared().readTree(notification.bytes()).at("/params/requestId");
            return id.isString() ? JsonRpc.quoted(id.stringValue()) : id.isNumber() ? id.toString() : null;
        } catch (JacksonException e) {
            return null;
        }
    }

    private static boolean isToken(@Nullable String json) {
        return json != null && json.length() <= MAX_TOKEN && "\"-0123456789".indexOf(json.charAt(0)) >= 0;
    }

    /** The source of each member's value. Anything but an object has none. */
    private static Map<String, String> members(@Nullable String source) {
        Map<String, String> members = new LinkedHashMap<>();
        if (source == null || !source.startsWith("{")) {
            return members;
        }
        try (JsonParser json = JSON.createParser(ObjectReadContext.empty(), source.toCharArray())) {
            json.nextToken();
            for (String key = json.nextName(); key != null; key = json.nextName()) {
                json.nextToken();
                int start = (int) json.currentTokenLocation().getCharOffset();
                json.skipChildren().finishToken();
                members.put(key, source.substring(start, (int)
                        json.currentLocation().getCharOffset()));
            }
        }
        return members;
    }

    private static String object(Map<String, String> members) {
        return members.entrySet().stream()
                .map(member -> JsonRpc.quoted(member.getKey()) + ":" + member.getValue())
                .collect(Collectors.joining(",", "{", "}"));
    }
}

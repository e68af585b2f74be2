package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Strings;
import dev.toolgate.net.Headers;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a request's {@code Mcp-*} headers claim. MCP repeats parts of the body there, for routers that do not read it.
 * They are decoded once, since a batch may compare them with millions of members.
 */
public final class McpHeaders {
    private static final String BASE64_OPEN = "=?base64?";
    private static final String BASE64_CLOSE = "?=";

    private final Map<String, String> values = new HashMap<>();
    private final @Nullable String subject;
    private boolean repeated;

    public McpHeaders(Headers headers) {
        headers.forEach("mcp-", (name, value) -> repeated |= values.put(name, value) != null);
        String name = values.get("mcp-name");
        subject = name == null ? null : decode(name);
    }

    /** Whether some header comes twice, which leaves each server to pick a value. */
    public boolean anyRepeated() {
        return repeated;
    }

    public @Nullable String version() {
        return values.get("mcp-protocol-version");
    }

    /** The name of a header that says something other than the message does, if there is one. */
    public @Nullable String disagreeing(ParsedBody.Message message) {
        String method = values.get("mcp-method");
        if (method != null && !method.equals(message.method())) {
            return "Mcp-Method";
        }
        boolean claimsSubject = values.containsKey("mcp-name") && subjectField(message.method()) != null;
        return claimsSubject && (subject == null || !subject.equals(message.subject())) ? "Mcp-Name" : null;
    }

    /** The field of {@code params} that {@code Mcp-Name} mirrors for a method. */
    public static @Nullable String subjectField(@Nullable String method) {
        return switch (Strings.nullToEmpty(method)) {
            case ParsedBody.Message.TOOLS_CALL, "prompts/get" -> "name";
            case "resources/read" -> "uri";
            case "tasks/get", "tasks/update", "tasks/cancel" -> "taskId";
            default -> null;
        };
    }

    /** Null for a malformed value, which agrees with no body. */
    public static @Nullable String decode(String value) {
        int end = value.length() - BASE64_CLOSE.length();
        if (end < BASE64_OPEN.length() || !value.startsWith(BASE64_OPEN) || !value.endsWith(BASE64_CLOSE)) {
            return value;
        }
        try {
            byte[] bytes = Base64.getDecoder().decode(value.substring(BASE64_OPEN.length(), end));
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (IllegalArgumentException | CharacterCodingException malformed) {
            return null;
        }
    }
}

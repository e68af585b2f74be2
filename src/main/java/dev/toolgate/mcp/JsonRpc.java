package dev.toolgate.mcp;

import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.JsonStringEncoder;

/** A denial as a JSON-RPC reply, which leaves the session intact. {@code id} is JSON text. */
public final class JsonRpc {
    /** MCP keeps the range from -32768 to -32000 for itself. */
    public static final int DENIED = -31403;

    public static final int HEADER_MISMATCH = -32020;
    public static final int UNSUPPORTED_VERSION = -32022;

    private JsonRpc() {}

    /** A result that the model gets to read. Revisions before 2026-07-28 ignore {@code resultType}. */
    public static String toolError(String id, String message) {
        return reply(
                id,
                "result",
                "{\"resultType\":\"complete\",\"isError\":true,\"content\":[{\"type\":\"text\",\"text\":"
                        + quoted(message) + "}]}");
    }

    public static String error(String id, String message) {
        return error(id, DENIED, message);
    }

    /** {@code token} is JSON text. */
    public static String progress(String token, BigDecimal progress, String message) {
        return "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/progress\",\"params\":{\"progressToken\":" + token
                + ",\"progress\":" + progress.toPlainString() + ",\"message\":" + quoted(message) + "}}";
    }

    public static String headerMismatch(@Nullable String id, String message) {
        return error(String.valueOf(id), HEADER_MISMATCH, message);
    }

    public static String unsupportedVersion(String id, String requested, String supported) {
        return reply(
                id,
                "error",
                "{\"code\":" + UNSUPPORTED_VERSION
                        + ",\"message\":\"unsupported protocol version\",\"data\":{\"supported\":[" + quoted(supported)
                        + "],\"requested\":" + quoted(requested) + "}}");
    }

    public static String error(String id, int code, String message) {
        return reply(id, "error", "{\"code\":" + code + ",\"message\":" + quoted(message) + "}");
    }

    private static String reply(String id, String member, String value) {
        return "{\"jsonrpc\":\"2.0\",\"id\":" + id + ",\"" + member + "\":" + value + "}";
    }

    public static String quoted(String text) {
        StringBuilder quoted = new StringBuilder().append('"');
        JsonStringEncoder.getInstance().quoteAsString(text, quoted);
        return quoted.append('"').toString();
    }
}

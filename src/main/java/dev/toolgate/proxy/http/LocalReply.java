package dev.toolgate.proxy.http;

import com.google.common.collect.ImmutableListMultimap;
import dev.toolgate.mcp.JsonRpc;
import dev.toolgate.policy.decision.Denial;

/** An HTTP reply that the gateway gives in place of the origin's. */
public record LocalReply(int status, ImmutableListMultimap<String, String> headers, String body) {
    public static LocalReply of(Denial denial) {
        int status = denial.status();
        if (denial instanceof Denial.Notice notice) {
            return text(status, "toolgate: " + notice.message() + "\n");
        }
        if (denial instanceof Denial.Verbatim own) {
            return text(status, own.text());
        }
        if (denial instanceof Denial.Reply whole) {
            return new LocalReply(status, whole.headers(), whole.body());
        }
        if (denial instanceof Denial.ToolError error) {
            return json(status, JsonRpc.toolError(error.id(), error.message()));
        }
        if (denial instanceof Denial.RpcError error) {
            return json(status, JsonRpc.error(error.id(), error.message()));
        }
        Denial.HeaderMismatch mismatch = (Denial.HeaderMismatch) denial;
        return json(status, JsonRpc.headerMismatch(mismatch.id(), mismatch.message()));
    }

    public static LocalReply text(int status, String body) {
        return typed(status, "text/plain; charset=utf-8", body);
    }

    public static LocalReply json(int status, String body) {
        return typed(status, "application/json", body);
    }

    private static LocalReply typed(int status, String contentType, String body) {
        return new LocalReply(
                status,
                body.isEmpty() ? ImmutableListMultimap.of() : ImmutableListMultimap.of("content-type", contentType),
                body);
    }
}

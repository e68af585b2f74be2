package dev.toolgate.proxy.http;

import dev.toolgate.mcp.JsonRpc;
import dev.toolgate.policy.decision.Denial;

/** An HTTP reply that the gateway gives in place of the origin's. */
public record LocalReply(int status, String contentType, String body) {
    public static LocalReply of(Denial denial) {
        int status = denial.status();
        if (denial instanceof Denial.Notice notice) {
            return text(status, "toolgate: " + notice.message() + "\n");
        }
        if (denial instanceof Denial.Verbatim own) {
            return text(status, own.text());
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
        return new LocalReply(status, "text/plain; charset=utf-8", body);
    }

    public static LocalReply json(int status, String body) {
        return new LocalReply(status, "application/json", body);
    }
}

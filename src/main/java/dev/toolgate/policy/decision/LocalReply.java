package dev.toolgate.policy.decision;

/** A reply that the gateway gives in place of the origin's. */
public record LocalReply(int status, String contentType, String body) {
    public static LocalReply text(int status, String body) {
        return new LocalReply(status, "text/plain; charset=utf-8", body);
    }

    public static LocalReply json(int status, String body) {
        return new LocalReply(status, "application/json", body);
    }

    /** Whether it is a reply within JSON-RPC, and so no failure of the HTTP request. */
    public boolean isJsonRpcReply() {
        return equals(json(200, body));
    }
}

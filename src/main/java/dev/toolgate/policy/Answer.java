package dev.toolgate.policy;

/** A reply that the gateway gives in place of the origin's. */
public record Answer(int status, String contentType, String body) {
    public static Answer text(int status, String body) {
        return new Answer(status, "text/plain; charset=utf-8", body);
    }

    public static Answer json(int status, String body) {
        return new Answer(status, "application/json", body);
    }

    /** Whether it is a reply within JSON-RPC, and so no failure of the HTTP request. */
    public boolean isJsonRpcReply() {
        return equals(json(200, body));
    }
}

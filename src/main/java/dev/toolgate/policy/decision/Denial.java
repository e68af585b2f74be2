package dev.toolgate.policy.decision;

import com.google.common.collect.ImmutableListMultimap;
import org.jspecify.annotations.Nullable;

/** What a denied caller is told. Each front words it in its own protocol. An {@code id} is JSON text. */
public sealed interface Denial {
    /** The HTTP status that goes with it. A reply within JSON-RPC is no failure of HTTP. */
    default int status() {
        return 200;
    }

    /** The gateway's own words. */
    record Notice(int status, String message) implements Denial {}

    /** A policy's own words, to be passed on exactly. */
    record Verbatim(int status, String text) implements Denial {}

    /** A whole HTTP reply in place of the origin's. Header names are in lower case, and the front adds the length. */
    record Reply(int status, ImmutableListMultimap<String, String> headers, String body) implements Denial {}

    /** A tool's result that is marked as an error, which the model gets to read. */
    record ToolError(String id, String message) implements Denial {}

    /** A JSON-RPC error, which leaves the session intact. */
    record RpcError(String id, String message) implements Denial {}

    /** MCP's own error for a header that disagrees with the body. */
    record HeaderMismatch(@Nullable String id, String message) implements Denial {
        @Override
        public int status() {
            return 400;
        }
    }
}

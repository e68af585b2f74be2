package dev.toolgate.mcp;

import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What a request body turned out to be. A reading depends on no policy, so one serves every rule. */
public sealed interface ParsedBody {
    /** No body, or only white space. */
    record Empty() implements ParsedBody {}

    /** More than {@code limit} bytes, as sent or decoded. */
    record TooLarge(long limit) implements ParsedBody {}

    /** A key longer than {@link BodyLimits#MAX_KEY_LENGTH}. Servers can read it, so it is refused like a large body. */
    record KeyTooLong() implements ParsedBody {}

    /** Not exactly one JSON object or array in UTF-8. {@code why} never quotes the request. */
    record Unreadable(String why) implements ParsedBody {}

    /** A {@code tools/call} whose keys different servers would read differently. */
    record Ambiguous() implements ParsedBody {}

    /**
     * One JSON object, which need not be JSON-RPC at all.
     *
     * @param id the request's id as JSON text, if it is a string or number short enough to echo
     * @param method null unless it is a string
     * @param subject the tool, prompt, resource or task that the method acts on; null unless it is a string
     */
    record Message(
            @Nullable String id,
            @Nullable String method,
            @Nullable String subject) implements ParsedBody {
        public static final String TOOLS_CALL = "tools/call";

        public boolean isToolCall() {
            return TOOLS_CALL.equals(method);
        }
    }

    /** A well-formed JSON array. It may have millions of members, so they are read on demand and never held. */
    non-sealed interface Batch extends ParsedBody {
        /**
         * The first result that {@code test} gives for an object in the batch, each of which is a {@link Message} or
         * {@link Ambiguous}. The body must still be open.
         */
        <T> Optional<T> find(Function<ParsedBody, Optional<T>> test);
    }
}

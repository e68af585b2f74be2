package dev.toolgate.mcp;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a request body turned out to be. It is immutable, and does not refer to the body. */
public sealed interface ParsedBody {
    /** No body, or only white space. */
    record Empty() implements ParsedBody {}

    /** More than {@code limit} bytes, as sent or decoded. */
    record TooLarge(long limit) implements ParsedBody {}

    /** A key longer than {@link BodyLimits#MAX_KEY_LENGTH}. Servers can read it, so it is refused like a large body. */
    record KeyTooLong() implements ParsedBody {}

    /** Not exactly one JSON object or array in UTF-8, or its method is not a string. {@code why} never quotes the request. */
    record Unreadable(String why) implements ParsedBody {}

    /** A {@code tools/call} whose keys different servers would read differently. See also {@link Batch}. */
    record Ambiguous() implements ParsedBody {}

    /**
     * One JSON object, which need not be JSON-RPC at all.
     *
     * @param id the request's id as JSON text, if it is a string or number short enough to echo
     * @param method null if it has none
     * @param subject the tool, prompt, resource or task that the method acts on; null unless it is a string
     * @param arguments what guards judge; {@link CallArguments#NONE} without an {@link ArgumentSelection}
     * @param asksForTask whether {@code params} has a {@code task} that is not null
     */
    record Message(
            @Nullable String id,
            @Nullable String method,
            @Nullable String subject,
            CallArguments arguments,
            boolean asksForTask)
            implements ParsedBody {
        public static final String TOOLS_CALL = "tools/call";

        Message with(CallArguments others) {
            return new Message(id, method, subject, others, asksForTask);
        }

        public boolean isToolCall() {
            return TOOLS_CALL.equals(method);
        }
    }

    /**
     * A well-formed JSON array.
     *
     * @param members its distinct objects in order of first appearance, each {@link Ambiguous} or a {@link Message} with
     *     no id or arguments. One that would be {@link Unreadable} alone is Ambiguous. One {@link Ambiguous} stands for all that are past {@link BodyLimits#MAX_BATCH_MEMBERS} or
     *     {@link BodyLimits#MAX_BATCH_CHARACTERS}.
     */
    record Batch(List<ParsedBody> members) implements ParsedBody {
        public Batch {
            members = List.copyOf(members);
        }
    }
}

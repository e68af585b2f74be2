package dev.toolgate.mcp;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** About how many bytes of memory a {@link ParsedBody} takes. */
public final class ParsedSize {
    private static final int OBJECT = 48;

    private ParsedSize() {}

    public static long of(ParsedBody body) {
        if (body instanceof ParsedBody.Message message) {
            CallArguments arguments = message.arguments();
            return ofValue(message.method())
                    + ofValue(message.subject())
                    + ofValue(arguments.values())
                    + ofValue(arguments.subjects())
                    + (arguments.body().isEmpty() ? 0 : ofValue(arguments.body()));
        }
        return body instanceof ParsedBody.Batch batch
                ? batch.members().stream().mapToLong(ParsedSize::of).sum()
                : 0;
    }

    private static long ofValue(@Nullable Object json) {
        long size = OBJECT;
        if (json instanceof String text) {
            size += 2L * text.length();
        } else if (json instanceof Map<?, ?> object) {
            for (Map.Entry<?, ?> member : object.entrySet()) {
                size += ofValue(member.getKey()) + ofValue(member.getValue());
            }
        } else if (json instanceof List<?> array) {
            for (Object element : array) {
                size += ofValue(element);
            }
        }
        return size;
    }
}

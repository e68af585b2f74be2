package dev.toolgate.manifest;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Puts a credential into some of a request's headers.
 *
 * @param when a header that the request must have for anything to happen
 * @param headers their names, in any case
 */
public record TokenTransformation(
        Source source,
        boolean blocksOnFailure,
        Match.@Nullable Named when,
        Value<List<String>> headers,
        Value<String> value) {
    public sealed interface Source {}

    public record FromSecret(Reference secret) implements Source {}

    public record FromProvider(String name, Map<String, Value<Object>> parameters) implements Source {}
}

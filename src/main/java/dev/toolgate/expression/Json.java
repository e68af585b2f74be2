package dev.toolgate.expression;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.json.JsonMapper;

/** Reads JSON as Go does: every number is a double. */
final class Json {
    private static final int MAX_DEPTH = 100;
    private static final JsonMapper MAPPER = new JsonMapper(JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(MAX_DEPTH)
                    .maxNameLength(Budget.MAX_OUTPUT)
                    .build())
            .build());

    private Json() {}

    /** The value of {@code text}, with {@code nothing} wherever it says null. */
    static @Nullable Object read(String text, @Nullable Object nothing) {
        try {
            return convert(MAPPER.readValue(text, Object.class), nothing);
        } catch (JacksonException e) {
            throw new Failure("the text is not JSON", e.getOriginalMessage());
        }
    }

    private static @Nullable Object convert(@Nullable Object value, @Nullable Object nothing) {
        if (value instanceof Number number) {
            if (!Double.isFinite(number.doubleValue())) {
                throw new Failure("a JSON number is too large");
            }
            return number.doubleValue();
        }
        if (value instanceof List<?> list) {
            return list.stream().map(item -> convert(item, nothing)).toList();
        }
        if (value instanceof Map<?, ?> map) {
            Map<Object, @Nullable Object> converted = new LinkedHashMap<>();
            map.forEach((key, item) -> converted.put(key, convert(item, nothing)));
            return converted;
        }
        return value == null ? nothing : value;
    }
}

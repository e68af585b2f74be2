package dev.toolgate.cli;

import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.json.JsonMapper;

/** The values of {@code --output}. */
enum Output {
    TEXT,
    JSON;

    /** One line of ASCII, so that no text in it can act on a terminal. */
    static String json(Object value) {
        return JsonMapper.shared()
                .writer()
                .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                .writeValueAsString(value);
    }
}

package dev.toolgate.audit.webhook;

import dev.toolgate.net.Courier;
import java.net.URI;
import java.time.Duration;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** How a request is kept in the store. This is part of the store's format, so it is spelt out. */
final class LetterJson {
    private LetterJson() {}

    static String write(Courier.Letter letter) {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("method", letter.method())
                .put("url", letter.url().toString())
                .put("body", letter.body())
                .put("timeoutMs", letter.timeout().toMillis());
        ArrayNode headers = json.putArray("headers");
        letter.headers().forEach(header -> headers.addArray().add(header.name()).add(header.value()));
        return json.toString();
    }

    static Courier.Letter read(String text) {
        JsonNode json = JsonMapper.shared().readTree(text);
        return new Courier.Letter(
                json.path("method").asString(),
                URI.create(json.path("url").asString()),
                json.path("headers")
                        .valueStream()
                        .map(pair -> new Courier.Header(
                                pair.path(0).asString(), pair.path(1).asString()))
                        .toList(),
                json.path("body").asString(),
                Duration.ofMillis(json.path("timeoutMs").asLong()));
    }
}

package dev.toolgate.audit.webhook;

import dev.toolgate.net.OutboundHttp;
import java.net.URI;
import java.time.Duration;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** How a request is kept in the store and the journal. This is part of their formats, so it is spelt out. */
final class RequestJson {
    private RequestJson() {}

    static String write(OutboundHttp.Request request) {
        return tree(request).toString();
    }

    static JsonNode tree(OutboundHttp.Request request) {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("method", request.method())
                .put("url", request.url().toString())
                .put("body", request.body())
                .put("timeoutMs", request.timeout().toMillis());
        ArrayNode headers = json.putArray("headers");
        request.headers()
                .forEach(header -> headers.addArray().add(header.name()).add(header.value()));
        return json;
    }

    static OutboundHttp.Request read(String text) {
        return read(JsonMapper.shared().readTree(text));
    }

    static OutboundHttp.Request read(JsonNode json) {
        return new OutboundHttp.Request(
                json.path("method").asString(),
                URI.create(json.path("url").asString()),
                json.path("headers")
                        .valueStream()
                        .map(pair -> new OutboundHttp.Header(
                                pair.path(0).asString(), pair.path(1).asString()))
                        .toList(),
                json.path("body").asString(),
                Duration.ofMillis(json.path("timeoutMs").asLong()));
    }
}

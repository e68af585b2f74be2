package dev.toolgate.audit.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import java.util.List;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;

/** How a decision's events are kept in the journal. No events take no bytes. */
public final class EventJson {
    private static final byte[] NONE = {};

    private EventJson() {}

    public static byte[] write(List<Event> events) {
        if (events.isEmpty()) {
            return NONE;
        }
        ArrayNode json = JsonNodeFactory.instance.arrayNode();
        for (Event event : events) {
            json.addObject()
                    .put("key", event.key())
                    .put("time", event.time().toEpochMilli())
                    .put("receiver", event.receiver())
                    .set("request", RequestJson.tree(event.request()));
        }
        return json.toString().getBytes(UTF_8);
    }

    public static List<Event> read(byte[] text) {
        return JsonMapper.shared()
                .readTree(text)
                .valueStream()
                .map(json -> new Event(
                        json.path("key").asString(),
                        Instant.ofEpochMilli(json.path("time").asLong()),
                        json.path("receiver").asString(),
                        RequestJson.read(json.path("request"))))
                .toList();
    }
}

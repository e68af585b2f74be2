package dev.toolgate.source.kubernetes;

import com.google.common.collect.Maps;
import dev.toolgate.manifest.Kind;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * What one gateway has in force, in a size that does not grow with the number of valid policies.
 *
 * @param positions for each kind, the highest {@link Revision#position} that it has read
 * @param behind by uid, the generation in force of each policy whose newest version is not; 0 for none
 */
record Progress(Map<Kind, Long> positions, Map<String, Long> behind) {
    static final Progress NONE = new Progress(Map.of(), Map.of());

    private static final int FORMAT = 1;

    /** Whether it enforces the generation that the report says is in force. */
    boolean has(StatusReport report) {
        Long generation = behind.get(report.uid());
        return generation != null
                ? generation == report.inForce()
                : report.rejection().isEmpty()
                        && positions.getOrDefault(report.id().kind(), -1L) >= report.position();
    }

    String json() {
        ObjectNode json = JsonNodeFactory.instance.objectNode().put("format", FORMAT);
        ObjectNode kinds = json.putObject("positions");
        positions.forEach((kind, position) -> kinds.put(kind.toString(), position));
        behind.forEach(json.putObject("behind")::put);
        return json.toString();
    }

    /** A gateway whose account cannot be read is not known to have anything in force. */
    static Progress parse(String text) {
        try {
            JsonNode json = JsonMapper.shared().readTree(text);
            Map<Kind, Long> positions = Maps.toMap(
                    List.of(Kind.values()),
                    kind -> json.path("positions").path(kind.toString()).asLong(-1));
            Map<String, Long> behind = new HashMap<>();
            json.path("behind").forEachEntry((uid, generation) -> behind.put(uid, generation.asLong(0)));
            return json.path("format").asInt(0) == FORMAT ? new Progress(positions, behind) : NONE;
        } catch (JacksonException e) {
            return NONE;
        }
    }
}

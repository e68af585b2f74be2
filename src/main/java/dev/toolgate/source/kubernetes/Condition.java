package dev.toolgate.source.kubernetes;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** One entry of {@code status.conditions}, without its time and generation. */
record Condition(String type, String status, String reason, String message) {
    static final String ACCEPTED = "Accepted";
    static final String RESOLVED_REFS = "ResolvedRefs";
    static final String PROGRAMMED = "Programmed";
    static final String PROPAGATED = "Propagated";

    static Condition met(String type, String reason, String message) {
        return new Condition(type, "True", reason, message);
    }

    static Condition unmet(String type, String reason, String message) {
        return new Condition(type, "False", reason, message);
    }

    static Condition unknown(String type, String reason, String message) {
        return new Condition(type, "Unknown", reason, message);
    }

    boolean isRejection() {
        return type.equals(ACCEPTED) && status.equals("False");
    }

    /** The entry to write in the place of {@code current}, which may be a missing node. */
    ObjectNode replacing(JsonNode current, long generation) {
        String since = current.path("status").asString("").equals(status)
                ? current.path("lastTransitionTime").asString("")
                : Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
        return JsonNodeFactory.instance
                .objectNode()
                .put("type", type)
                .put("status", status)
                .put("reason", reason)
                .put("message", message)
                .put("observedGeneration", generation)
                .put("lastTransitionTime", since);
    }

    boolean isShownBy(JsonNode entry, long generation) {
        return entry.path("observedGeneration").asLong(-1) == generation
                && equals(new Condition(
                        entry.path("type").asString(""),
                        entry.path("status").asString(""),
                        entry.path("reason").asString(""),
                        entry.path("message").asString("")));
    }
}

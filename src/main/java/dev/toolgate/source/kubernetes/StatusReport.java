package dev.toolgate.source.kubernetes;

import dev.toolgate.manifest.ObjectId;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The status conditions that the gateway computed for one generation of an object.
 *
 * @param position the {@link Revision#position} at which that generation was read
 * @param inForce the generation in force, or 0
 * @param keepsOwnState whether it is a guard whose limits, pins or marks each replica keeps for itself
 */
record StatusReport(
        ObjectId id,
        String uid,
        long generation,
        long position,
        long inForce,
        boolean keepsOwnState,
        List<Condition> conditions) {
    StatusReport with(Condition another) {
        return new StatusReport(
                id,
                uid,
                generation,
                position,
                inForce,
                keepsOwnState,
                Stream.concat(conditions.stream(), Stream.of(another)).toList());
    }

    /** Whether the revision's status has a condition of that type with the same reason, whatever its message. */
    static boolean hasReasonOf(Condition ours, Revision revision) {
        return find(ours, revision).path("reason").asString("").equals(ours.reason());
    }

    /** Whether the revision is of this generation, and its status does not show these conditions yet. */
    boolean isMissingFrom(Revision revision) {
        return revision.uid().equals(uid)
                && revision.generation() == generation
                && !conditions.stream().allMatch(ours -> ours.isShownBy(find(ours, revision), generation));
    }

    /** The status to write, which keeps the conditions of other controllers. */
    JsonNode statusAfter(Revision revision) {
        ObjectNode status = JsonNodeFactory.instance.objectNode().put("observedGeneration", generation);
        ArrayNode entries = status.putArray("conditions");
        conditions.forEach(ours -> entries.add(ours.replacing(find(ours, revision), generation)));
        revision.conditions()
                .valueStream()
                .filter(entry -> conditions.stream().noneMatch(ours -> isOfType(entry, ours)))
                .forEach(entries::add);
        return status;
    }

    Optional<Condition> rejection() {
        return conditions.stream().filter(Condition::isRejection).findFirst();
    }

    private static JsonNode find(Condition ours, Revision revision) {
        return revision.conditions()
                .valueStream()
                .filter(entry -> isOfType(entry, ours))
                .findFirst()
                .orElse(MissingNode.getInstance());
    }

    private static boolean isOfType(JsonNode entry, Condition ours) {
        return entry.path("type").asString("").equals(ours.type());
    }
}

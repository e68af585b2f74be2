package dev.toolgate.source;

import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.syntax.Problem;
import java.util.List;
import java.util.Map;

/**
 * The errors that a snapshot cannot show, because it does not hold the versions that have them.
 *
 * @param stale for each object whose last good version stands in, what is wrong with the newest
 * @param inFiles those that belong to no object
 */
public record Faults(Map<ObjectId, List<Problem>> stale, List<Problem> inFiles) {
    public static final Faults NONE = new Faults(Map.of(), List.of());
}

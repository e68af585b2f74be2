package dev.toolgate.source;

import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.syntax.Problem;
import java.util.List;
import java.util.Map;

/**
 * The errors in versions that were rejected, and so are not in the snapshot.
 *
 * @param stale for each object that stays at its last good version, the errors in its newest
 * @param inFiles file errors that belong to no object
 */
public record Faults(Map<ObjectId, List<Problem>> stale, List<Problem> inFiles) {
    public static final Faults NONE = new Faults(Map.of(), List.of());
}

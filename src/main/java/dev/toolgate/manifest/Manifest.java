package dev.toolgate.manifest;

import dev.toolgate.manifest.syntax.Location;
import dev.toolgate.manifest.syntax.Problem;
import java.util.List;

/** One version of one object. */
public sealed interface Manifest permits Pod, Policy, ServiceAddresses, Secret, ConfigMap, InvalidObject {
    ObjectId id();

    Location location();

    /** The callers and hosts that this object applies to. */
    default List<Scope> scopes() {
        return List.of();
    }

    default List<Problem> problems() {
        return List.of();
    }
}

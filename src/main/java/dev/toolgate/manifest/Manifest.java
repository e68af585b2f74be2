package dev.toolgate.manifest;

import java.util.List;

/** One version of one object. */
public sealed interface Manifest permits Pod, SecurityProfile, InvalidObject {
    ObjectId id();

    Location location();

    /** The callers and hosts that this object speaks about. */
    List<Scope> scopes();

    default List<Problem> problems() {
        return List.of();
    }
}

package dev.toolgate.manifest;

import dev.toolgate.manifest.syntax.Location;
import org.jspecify.annotations.Nullable;

/**
 * The one entry of a Secret that a policy can use.
 *
 * @param apiKey trimmed; null if the Secret has no such entry
 */
public record Secret(
        ObjectId id, Location location, @Nullable String apiKey) implements Manifest {
    @Override
    public String toString() {
        return id.toString();
    }
}

package dev.toolgate.manifest;

import dev.toolgate.manifest.syntax.Location;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The entries of a Secret that a policy can use.
 *
 * @param entries those of {@link #KEYS} that it has, trimmed and not empty
 */
public record Secret(ObjectId id, Location location, Map<String, String> entries) implements Manifest {
    public static final String API_KEY = "apiKey";
    public static final List<String> STS_KEYS = List.of("accessKeyId", "accessKeySecret", "securityToken");
    public static final List<String> KEYS =
            Stream.concat(Stream.of(API_KEY), STS_KEYS.stream()).toList();

    /** Those of the keys that it does not have. */
    public List<String> missing(List<String> keys) {
        return keys.stream().filter(key -> !entries.containsKey(key)).toList();
    }

    @Override
    public String toString() {
        return id.toString();
    }
}

package dev.toolgate.manifest;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Named values for a profile's expressions: those of {@code configMap} if it is set, else {@code inline}. */
public record Input(
        String name, Map<String, String> inline, @Nullable Reference configMap) {}

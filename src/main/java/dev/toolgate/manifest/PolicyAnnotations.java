package dev.toolgate.manifest;

import java.util.Set;

/**
 * What a policy's annotations ask of Toolgate.
 *
 * @param observing whether its denials are only logged
 * @param silenced the codes of findings that {@code check} leaves out
 */
public record PolicyAnnotations(boolean observing, Set<String> silenced) {
    public static final PolicyAnnotations NONE = new PolicyAnnotations(false, Set.of());
}

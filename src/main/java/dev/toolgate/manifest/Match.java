package dev.toolgate.manifest;

import java.util.List;

/**
 * One entry of a rule's {@code match}. Every field must hold, and an empty one always does.
 *
 * @param headers with names in lower case
 */
public record Match(
        List<Domain> domains,
        List<TextMatch> paths,
        List<String> methods,
        List<Integer> ports,
        List<String> schemes,
        List<Named> headers,
        List<Named> queryParams) {

    /** A condition on one header or query parameter. */
    public record Named(String name, TextMatch value) {}
}

package dev.toolgate.expression;

/**
 * How far the sandbox controls a value, from least to most. A value made from several gets the highest of their levels.
 */
enum CallerInfluence {
    NONE,
    /**
     * Text that needs no more encoding: the output of {@code urlquery}, or the policy's own text in a branch that the
     * sandbox picks.
     */
    ESCAPED,
    /** Made from the request's path, so it may follow a URL's host directly. */
    PATH,
    TEXT;

    CallerInfluence and(CallerInfluence other) {
        return compareTo(other) >= 0 ? this : other;
    }
}

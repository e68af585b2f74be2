package dev.toolgate.expression;

/** How much say the sandbox has in a value. A value made from several has the last of theirs in this order. */
enum CallerInfluence {
    NONE,
    /** Text that needs no more encoding: the output of {@code urlquery}, or a choice among the policy's own. */
    ESCAPED,
    /** Made from the request's path, so it may follow a URL's host directly. */
    PATH,
    TEXT;

    CallerInfluence and(CallerInfluence other) {
        return compareTo(other) >= 0 ? this : other;
    }
}

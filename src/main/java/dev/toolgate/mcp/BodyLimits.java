package dev.toolgate.mcp;

/**
 * How much of a body the gateway is willing to judge.
 *
 * @param maxBytes applies to the body as sent, and again after each content coding is undone
 * @param maxDepth how many JSON objects and arrays may be open at once
 */
public record BodyLimits(long maxBytes, int maxDepth) {
    public static final BodyLimits DEFAULTS = new BodyLimits(32L << 20, 1000);

    /** In characters. The parser holds a key whole, at up to six bytes for each, so keys need a limit of their own. */
    public static final int MAX_KEY_LENGTH = 1 << 20;

    /** How many keys of a {@code tools/call}, or of its {@code params}, are compared. Arguments do not count. */
    public static final int MAX_COMPARED_KEYS = 100_000;

    /** How many messages of a batch are kept. Those that differ only in their ids or arguments count as one. */
    public static final int MAX_BATCH_MEMBERS = 10_000;

    /** The total length of those messages' methods and subjects. */
    public static final int MAX_BATCH_CHARACTERS = 1 << 20;

    public BodyLimits {
        if (maxBytes < 1 || maxDepth < 1) {
            throw new IllegalArgumentException("the limits on a body's size and depth must be at least 1");
        }
    }
}

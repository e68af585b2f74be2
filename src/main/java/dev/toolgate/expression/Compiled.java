package dev.toolgate.expression;

/** A pattern or an expression, which can take far more work to load than its length suggests. */
public interface Compiled {
    /** The most that one object may hold, so that loading it cannot hold up the others. */
    long MAX_WEIGHT = 250_000;

    /** About one for each character of an expression, and for each state of a pattern. */
    long weight();
}

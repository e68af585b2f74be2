package dev.toolgate.policy.decision;

import org.jspecify.annotations.Nullable;

/**
 * Sets a request header, or removes it when {@code value} is null.
 *
 * @param name in lower case
 * @param value one character for each byte to send
 * @param append whether the values that the header has stay; only a callout asks for that
 */
public record HeaderChange(String name, @Nullable String value, boolean append) {
    public HeaderChange(String name, @Nullable String value) {
        this(name, value, false);
    }

    private static final String TARGET = ":path";

    /** Replaces the path and query. HTTP/2 has them as a header, whose name no policy can write. */
    public static HeaderChange target(String pathAndQuery) {
        return new HeaderChange(TARGET, pathAndQuery);
    }

    public boolean isTarget() {
        return name.equals(TARGET);
    }

    /** The value may be a credential. */
    @Override
    public String toString() {
        return (value == null ? "remove " : append ? "append " : "set ") + name;
    }
}

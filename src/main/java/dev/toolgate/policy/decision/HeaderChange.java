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

    /** The value may be a credential. */
    @Override
    public String toString() {
        return (value == null ? "remove " : append ? "append " : "set ") + name;
    }
}

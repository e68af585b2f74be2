package dev.toolgate.policy.decision;

import org.jspecify.annotations.Nullable;

/**
 * Sets a request header, or removes it when {@code value} is null.
 *
 * @param name in lower case
 * @param value one character for each byte to send
 */
public record HeaderChange(String name, @Nullable String value) {
    /** The value may be a credential. */
    @Override
    public String toString() {
        return (value == null ? "remove " : "set ") + name;
    }
}

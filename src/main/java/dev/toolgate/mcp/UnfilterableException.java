package dev.toolgate.mcp;

import org.jspecify.annotations.Nullable;

/** A reply that may hold a list, and cannot be read in just one way. The message never quotes it. */
public final class UnfilterableException extends Exception {
    private final @Nullable String id;

    public UnfilterableException(String why) {
        this(why, null);
    }

    UnfilterableException(String why, @Nullable String id) {
        super(why, null, false, false);
        this.id = id;
    }

    /** The id of the request that it answers, as JSON text, if that much could be read. */
    public @Nullable String id() {
        return id;
    }
}

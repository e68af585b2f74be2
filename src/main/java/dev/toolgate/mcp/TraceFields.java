package dev.toolgate.mcp;

import org.jspecify.annotations.Nullable;

/**
 * What a message holds for a trace. Each part is short.
 *
 * @param traceparent from {@code params._meta}, as is {@code tracestate}
 * @param arguments as JSON without secrets, which is cut if it is long; null unless they were asked for
 */
public record TraceFields(
        @Nullable String traceparent,
        @Nullable String tracestate,
        @Nullable String arguments) {
    public static final TraceFields NONE = new TraceFields(null, null, null);

    /** W3C Trace Context asks that a {@code tracestate} of this length be passed on. */
    public static final int MAX_CONTEXT_LENGTH = 512;
}

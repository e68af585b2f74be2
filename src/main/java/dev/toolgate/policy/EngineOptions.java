package dev.toolgate.policy;

import dev.toolgate.mcp.BodyLimits;
import org.jspecify.annotations.Nullable;

/**
 * The operator's choices that the policy format has no field for.
 *
 * @param allowUnknownCallers let through a source address that belongs to no Pod
 * @param inspectAll inspect TLS even where no rule names the host
 * @param denyUnreadable deny an unreadable body even where {@code defaultAction} is {@code allow}
 * @param assumedMcpVersion the version of a call that has no version header
 */
public record EngineOptions(
        boolean allowUnknownCallers,
        boolean inspectAll,
        boolean denyUnreadable,
        @Nullable String assumedMcpVersion,
        BodyLimits bodyLimits) {
    public static final EngineOptions DEFAULTS = new EngineOptions(false, false, false, null, BodyLimits.DEFAULTS);
}

package dev.toolgate.mcp;

import com.google.common.collect.ImmutableSet;

/** The revisions of MCP in which the gateway knows how a tool is called. */
public final class McpVersions {
    /** Oldest first. */
    public static final ImmutableSet<String> KNOWN =
            ImmutableSet.of("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28");

    private McpVersions() {}
}

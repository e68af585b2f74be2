package dev.toolgate.policy.decision;

import org.jspecify.annotations.Nullable;

/** What a judged body asked for. Both fields are the caller's own text. */
public record McpCall(String method, @Nullable String tool) {}

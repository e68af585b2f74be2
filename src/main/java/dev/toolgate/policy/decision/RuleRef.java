package dev.toolgate.policy.decision;

import org.jspecify.annotations.Nullable;

/**
 * Names the rule behind a decision.
 *
 * @param profile {@code namespace/name}, or only the name for a global kind
 * @param rule null when the object as a whole decided
 */
public record RuleRef(String profile, @Nullable String rule) {}

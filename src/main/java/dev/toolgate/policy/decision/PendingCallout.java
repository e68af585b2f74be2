package dev.toolgate.policy.decision;

import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.HttpCallout;

/**
 * The callout of a rule that a request reached.
 *
 * @param ordinal the rule's index in its profile
 */
public record PendingCallout(RuleRef rule, int ordinal, HttpCallout action, Facts.Pod source) {}

package dev.toolgate.policy.decision;

import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.Audit;

/** An audit entry of a rule that a call reached, and what its expressions see. */
public record AuditTrigger(RuleRef rule, Audit audit, Facts facts) {}

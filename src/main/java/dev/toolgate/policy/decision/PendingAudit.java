package dev.toolgate.policy.decision;

import static java.util.Objects.requireNonNullElse;

import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.Audit;
import dev.toolgate.net.Text;

/** An audit entry of a rule that was reached, before the outcome of the request is known. */
public record PendingAudit(RuleRef rule, Audit audit, Facts facts, Facts.Matched matched) {
    /** Whatever the sandbox makes of a name, an event about it stays within what expressions may cost. */
    private static final int MAX_NAME = 1024;

    public AuditTrigger withOutcome(DecisionRecord record) {
        Decision decision = record.decision();
        McpCall call = requireNonNullElse(decision.mcp(), new McpCall("", null));
        boolean originAnswered = decision.result().isForwarded() && record.kind() == DecisionRecord.Kind.REQUEST;
        return new AuditTrigger(
                rule,
                audit,
                facts.withOutcome(new Facts.Outcome(
                        decision.result().code(),
                        originAnswered ? record.status() : 0,
                        matched,
                        Text.cut(call.method(), MAX_NAME),
                        Text.cut(requireNonNullElse(call.tool(), ""), MAX_NAME),
                        record.id(),
                        decision.reason().code())));
    }
}

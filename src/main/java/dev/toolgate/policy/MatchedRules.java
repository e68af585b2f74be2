package dev.toolgate.policy;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Suppliers;
import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.Audit;
import dev.toolgate.net.Text;
import dev.toolgate.policy.decision.AuditTrigger;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.McpCall;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** The rules that a request reached, kept with its decision if one of them audits or puts in a credential. */
public final class MatchedRules {
    /** Whatever the sandbox makes of a name, an event about it stays within what expressions may cost. */
    private static final int MAX_NAME = 1024;

    private final CallerContext context;
    private final Request request;
    private final List<MatchedRule> steps;
    private final int acting;

    /** {@code ended} is whether the last step ended the chain, which it does before its own changes. */
    MatchedRules(CallerContext context, Request request, List<MatchedRule> steps, boolean ended) {
        this(context, request, steps, steps.size() - (ended ? 1 : 0));
    }

    private MatchedRules(CallerContext context, Request request, List<MatchedRule> steps, int acting) {
        this.acting = acting;
        this.context = context;
        this.request = request;
        this.steps = steps;
    }

    CallerContext context() {
        return context;
    }

    Request request() {
        return request;
    }

    /** The steps that get to change the request. */
    List<MatchedRule> acting() {
        return steps.subList(0, acting);
    }

    /** The same trail, for a request that a guard refused, and that needs no credential. */
    public MatchedRules refused() {
        return new MatchedRules(context, request, steps, 0);
    }

    /** The same trail, for a chain that ended at that step. */
    MatchedRules endedBy(MatchedRule last) {
        return new MatchedRules(context, request, steps.subList(0, steps.indexOf(last) + 1), true);
    }

    /** Each entry that may fire, now that the result is known. The list refers to nothing that can still change. */
    public List<AuditTrigger> triggers(DecisionRecord record) {
        List<AuditTrigger> triggers = new ArrayList<>();
        Supplier<Facts.Request> described = Suppliers.memoize(() -> CallerContext.describe(request));
        for (MatchedRule step : steps) {
            for (Audit audit : step.rule().audits()) {
                Facts facts = context.facts(described.get(), step.rule());
                triggers.add(new AuditTrigger(
                        step.rule().ref(),
                        audit,
                        facts.withOutcome(outcome(record, step.matcher().matched(described.get())))));
            }
        }
        return triggers;
    }

    private static Facts.Outcome outcome(DecisionRecord record, Facts.Matched matched) {
        Decision decision = record.decision();
        McpCall call = requireNonNullElse(decision.mcp(), new McpCall("", null));
        return new Facts.Outcome(
                decision.result().code(),
                decision.forwards() && record.kind() == DecisionRecord.Kind.REQUEST ? record.status() : 0,
                matched,
                Text.cut(call.method(), MAX_NAME),
                Text.cut(requireNonNullElse(call.tool(), ""), MAX_NAME),
                record.id(),
                decision.reason().code());
    }
}

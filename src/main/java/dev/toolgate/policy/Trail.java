package dev.toolgate.policy;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Suppliers;
import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.Audit;
import dev.toolgate.net.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** The rules that a request reached, kept with its decision if one of them audits or puts in a credential. */
public final class Trail {
    /** Whatever the sandbox makes of a name, an event about it stays within what expressions may cost. */
    private static final int MAX_NAME = 1024;

    /** An audit entry of a rule that was reached, and what its expressions see. */
    public record Occasion(RuleRef rule, Audit audit, Facts facts) {}

    private final Context context;
    private final Request request;
    private final List<Step> steps;
    private final int acting;

    /** {@code ended} is whether the last step ended the chain, which it does before its own changes. */
    Trail(Context context, Request request, List<Step> steps, boolean ended) {
        this(context, request, steps, steps.size() - (ended ? 1 : 0));
    }

    private Trail(Context context, Request request, List<Step> steps, int acting) {
        this.acting = acting;
        this.context = context;
        this.request = request;
        this.steps = steps;
    }

    Context context() {
        return context;
    }

    Request request() {
        return request;
    }

    /** The steps that get to change the request. */
    List<Step> acting() {
        return steps.subList(0, acting);
    }

    /** The same trail, for a request that a guard refused, and that needs no credential. */
    Trail refused() {
        return new Trail(context, request, steps, 0);
    }

    /** The same trail, for a chain that ended at that step. */
    Trail endedBy(Step last) {
        return new Trail(context, request, steps.subList(0, steps.indexOf(last) + 1), true);
    }

    /** Each entry that may fire, now that the result is known. The list refers to nothing that can still change. */
    public List<Occasion> occasions(DecisionRecord record) {
        List<Occasion> occasions = new ArrayList<>();
        Supplier<Facts.Request> described = Suppliers.memoize(() -> Context.describe(request));
        for (Step step : steps) {
            for (Audit audit : step.rule().audits()) {
                Facts facts = context.facts(described.get(), step.rule());
                occasions.add(new Occasion(
                        step.rule().ref(),
                        audit,
                        facts.withOutcome(outcome(record, step.clause().matched(described.get())))));
            }
        }
        return occasions;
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

package dev.toolgate.policy.guard;

import dev.toolgate.expression.ArgumentRule;
import dev.toolgate.expression.ExpressionException;
import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.mcp.ArgumentSelection;
import dev.toolgate.mcp.CallArguments;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.state.Effect;
import dev.toolgate.policy.state.StateKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the entries of guards that want a person to approve a call. */
final class ApprovalRules {
    private ApprovalRules() {}

    /** Even with no condition the arguments are checked, as a repeated key would mislead the person. */
    static Stream<ArgumentSelection.Rule> reads(ToolGuard.Tool entry) {
        return Stream.ofNullable(entry.approval()).map(approval -> {
            ArgumentRule when = approval.when();
            return when == null
                    ? new ArgumentSelection.Rule(entry.names(), Set.of(), false)
                    : new ArgumentSelection.Rule(entry.names(), when.keys(), when.readsAllArguments());
        });
    }

    /** Adds an effect for each such entry. A guard that only observes asks nobody, and says that it would have. */
    static Verdict apply(GuardEvaluator guards, Verdict verdict, String tool, CallArguments arguments) {
        if (!(verdict instanceof Verdict.Allow allow)) {
            return verdict;
        }
        for (CompiledToolGuard guard : guards.guards()) {
            if (!guard.asksForApproval()) {
                continue;
            }
            ToolGuard manifest = guard.manifest();
            for (ToolGuard.Tool entry : guard.covering(tool)) {
                ToolGuard.Approval approval = entry.approval();
                if (approval == null || !applies(approval.when(), tool, arguments, guards.facts(guard))) {
                    continue;
                }
                if (manifest.annotations().observing()) {
                    return Verdict.Deny.blocked(Reason.APPROVAL_REQUIRED, 403, "a person must approve this call")
                            .withRulesOf(allow)
                            .withRule(guard.ref(entry.label()));
                }
                List<Effect> effects = new ArrayList<>(allow.effects());
                effects.add(new Effect.SpendApproval(
                        new StateKey.Approval(manifest.id(), entry.label(), approval.timeout(), manifest.denyAs())));
                allow = allow.withEffects(effects);
            }
        }
        return allow;
    }

    /** A condition that fails, as on a missing argument, leaves the call to the person. */
    private static boolean applies(@Nullable ArgumentRule when, String tool, CallArguments arguments, Facts facts) {
        try {
            return when == null || when.holds(tool, arguments.values(), () -> facts);
        } catch (ExpressionException e) {
            return true;
        }
    }
}

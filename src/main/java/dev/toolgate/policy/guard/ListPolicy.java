package dev.toolgate.policy.guard;

import com.google.common.collect.Iterables;
import dev.toolgate.expression.ArgumentRule;
import dev.toolgate.expression.ExpressionException;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.mcp.ListView;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.profile.ChainMatch;
import dev.toolgate.policy.state.Effect;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * What a caller may see of one server's tools, resources and prompts.
 *
 * @param chain the profiles' rules for a call to that server
 * @param evaluator stands for the caller and the server
 */
public record ListPolicy(
        ChainMatch chain,
        List<CompiledToolGuard> enforcing,
        List<CompiledToolGuard> observing,
        GuardEvaluator evaluator) {
    /**
     * A pinned tool, as one list showed it.
     *
     * @param finding for the log, if the change is news
     */
    public record ListedPin(List<Effect.MarkPin> marks, Decision finding) {
        public boolean isChanged() {
            return marks.get(0).changed();
        }
    }

    /** Whether a list may differ between callers, so that replies have to be filtered and not only read. */
    public boolean filters() {
        return !enforcing.isEmpty();
    }

    /** This policy with the guards of another added. The other's profiles have no say. */
    public ListPolicy withGuardsOf(ListPolicy other) {
        return new ListPolicy(chain, union(enforcing, other.enforcing), union(observing, other.observing), evaluator);
    }

    private static List<CompiledToolGuard> union(List<CompiledToolGuard> some, List<CompiledToolGuard> others) {
        return Stream.concat(some.stream(), others.stream()).distinct().toList();
    }

    /** Which entries are shown. Each pinned tool that is met is handed to {@code pins}. */
    public ListView view(Consumer<ListedPin> pins) {
        return (kind, identity, digest) -> switch (kind) {
            case TOOLS -> matchesPins(identity, digest, pins) && !isHidden(identity);
            case RESOURCES -> enforcing.stream().allMatch(guard -> guard.allowsResource(identity));
            case TEMPLATES -> enforcing.stream().allMatch(guard -> guard.allowsTemplate(identity));
            case PROMPTS -> enforcing.stream().allMatch(guard -> guard.allowsPrompt(identity));
        };
    }

    private boolean matchesPins(String tool, Supplier<String> digest, Consumer<ListedPin> pins) {
        boolean shown = true;
        for (CompiledToolGuard guard : Iterables.concat(enforcing, observing)) {
            for (ToolGuard.Tool entry : guard.covering(tool)) {
                if (entry.pin() != null) {
                    pins.accept(listed(guard, entry, tool, digest.get()));
                    shown &= digest.get().equals(entry.pin())
                            || guard.manifest().annotations().observing();
                }
            }
        }
        return shown;
    }

    private ListedPin listed(CompiledToolGuard guard, ToolGuard.Tool entry, String tool, String digest) {
        Decision change = Decision.of(
                        Result.BLOCKED, Reason.PIN_MISMATCH, "the server now lists this tool as " + digest)
                .withRule(guard.ref(entry.label()))
                .withCall(new McpCall("tools/list", tool));
        return new ListedPin(
                evaluator.pinKeys(guard, entry).stream()
                        .map(key -> new Effect.MarkPin(
                                key,
                                !digest.equals(entry.pin()),
                                evaluator.context().key()))
                        .toList(),
                guard.manifest().annotations().observing()
                        ? Decision.of(Result.PASSTHROUGH, Reason.RULES_PASSED, null)
                                .withObserved(change)
                        : change);
    }

    private boolean isHidden(String tool) {
        return enforcing.stream().anyMatch(guard -> guard.manifest().hideDeniedTools())
                && (chain.deniesByName(tool) || enforcing.stream().anyMatch(guard -> deniesEveryCall(guard, tool)));
    }

    private boolean deniesEveryCall(CompiledToolGuard guard, String tool) {
        try {
            for (ToolGuard.Tool entry : guard.covering(tool)) {
                for (ToolGuard.Requirement requirement : entry.require()) {
                    ArgumentRule rule = requirement.rule();
                    if (rule.ignoresTheCall() && !rule.holds(tool, Map.of(), () -> evaluator.facts(guard))) {
                        return true;
                    }
                }
            }
            return false;
        } catch (ExpressionException e) {
            return true;
        }
    }
}

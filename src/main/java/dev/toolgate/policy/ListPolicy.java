package dev.toolgate.policy;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.toolgate.expression.ArgumentRule;
import dev.toolgate.expression.ExpressionException;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.mcp.ListView;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Reason;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What a caller may see of one server's tools, resources and prompts. */
public final class ListPolicy {
    private final HeadVerdict enforced;
    private final List<CompiledToolGuard> observing;
    private final GuardEvaluator guarding;

    ListPolicy(HeadVerdict enforced, List<CompiledToolGuard> observing, GuardEvaluator guarding) {
        this.enforced = enforced;
        this.observing = observing;
        this.guarding = guarding;
    }

    /** Whether a list may differ between callers, so that replies have to be filtered and not only read. */
    public boolean filters() {
        return !guarding.guards().isEmpty();
    }

    /** These listings, held to the guards of {@code other} too. Its profiles have no say. */
    public ListPolicy under(ListPolicy other) {
        return new ListPolicy(
                enforced,
                union(observing, other.observing),
                new GuardEvaluator(
                        union(guarding.guards(), other.guarding.guards()), guarding.context(), guarding.request()));
    }

    private static List<CompiledToolGuard> union(List<CompiledToolGuard> some, List<CompiledToolGuard> others) {
        return Stream.concat(some.stream(), others.stream()).distinct().toList();
    }

    /**
     * Takes note of a listed tool, and says whether the caller may see it.
     *
     * @param digest of the tool's definition, asked for only if it is pinned
     * @param news is told when a pinned tool is first seen changed
     */
    public boolean showsTool(String name, Supplier<String> digest, Ledger ledger, Consumer<Decision> news) {
        boolean shown = true;
        for (CompiledToolGuard guard : Iterables.concat(guarding.guards(), observing)) {
            for (ToolGuard.Tool entry :
                    guard.covering(name).filter(tool -> tool.pin() != null).toList()) {
                String found = digest.get();
                boolean matches = found.equals(entry.pin());
                boolean observes = guard.manifest().annotations().observing();
                shown &= matches || observes;
                if (ledger.listed(guarding.context().pod(), guard, requireNonNull(entry.pin()), matches)) {
                    Decision change = Decisions.refusal(
                                    Reason.PIN_MISMATCH,
                                    403,
                                    "the server now lists this tool as " + found,
                                    guard.ref(entry.label()))
                            .about(new McpCall("tools/list", name));
                    news.accept(
                            observes
                                    ? Decisions.forwarded(Reason.RULES_PASSED, null, List.of())
                                            .observed(change)
                                    : change);
                }
            }
        }
        return shown && !(hides() && (enforced.deniesByName(name) || neverHolds(name)));
    }

    public boolean showsResource(String uri) {
        return guarding.guards().stream().allMatch(guard -> guard.allowsResource(uri));
    }

    public boolean showsTemplate(String uriTemplate) {
        return guarding.guards().stream()
                .map(guard -> guard.manifest().resources())
                .allMatch(allowed ->
                        allowed == null || allowed.stream().anyMatch(pattern -> pattern.overlaps(uriTemplate)));
    }

    public boolean showsPrompt(String name) {
        return guarding.guards().stream().allMatch(guard -> guard.allowsPrompt(name));
    }

    /** These decisions as a filter asks for them. The parameters are those of {@link #showsTool}. */
    public ListView view(Ledger ledger, Consumer<Decision> news) {
        return (kind, identity, digest) -> switch (kind) {
            case TOOLS -> showsTool(identity, digest, ledger, news);
            case RESOURCES -> showsResource(identity);
            case TEMPLATES -> showsTemplate(identity);
            case PROMPTS -> showsPrompt(identity);
        };
    }

    private boolean hides() {
        return guarding.guards().stream().anyMatch(guard -> guard.manifest().hideDeniedTools());
    }

    private boolean neverHolds(String tool) {
        for (CompiledToolGuard guard : guarding.guards()) {
            List<ArgumentRule> fixed = guard.covering(tool)
                    .flatMap(entry -> entry.require().stream())
                    .map(ToolGuard.Requirement::rule)
                    .filter(ArgumentRule::ignoresTheCall)
                    .toList();
            try {
                for (ArgumentRule rule : fixed) {
                    if (!rule.holds(tool, Map.of(), guarding.facts(guard))) {
                        return true;
                    }
                }
            } catch (ExpressionException e) {
                return true;
            }
        }
        return false;
    }
}

package dev.toolgate.policy;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Preconditions;
import dev.toolgate.mcp.McpReader;
import dev.toolgate.mcp.Reading;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import java.util.ArrayList;
import java.util.List;

/** A request's way through the chain, settled but for what tool policies make of its body. Immutable. */
public final class Evaluation {
    private static final Evaluation NO_RULE_MATCHED =
            settled(Decisions.forwarded(Reason.NO_RULE_MATCHED, null, List.of()));
    private static final Evaluation AMBIGUOUS_PATH = settled(Decision.refusal(
            Reason.AMBIGUOUS_PATH,
            400,
            "the path holds #, a backslash or a .. segment, which servers read differently"));

    private final List<CompiledRule> toolRules;
    private final Decision ending;
    private final Headers headers;
    private final EngineOptions options;

    /** {@code ending} is the outcome if each of {@code toolRules} lets the request continue. */
    private Evaluation(List<CompiledRule> toolRules, Decision ending, Headers headers, EngineOptions options) {
        this.toolRules = toolRules;
        this.ending = ending;
        this.headers = headers;
        this.options = options;
    }

    static Evaluation settled(Decision decision) {
        return new Evaluation(List.of(), decision, Headers.of(), EngineOptions.DEFAULTS);
    }

    /** Runs the chain over {@code entries}, the clauses that name the request's host. */
    static Evaluation of(List<RuleIndex.Entry> entries, Request request, EngineOptions options) {
        if (entries.isEmpty()) {
            return NO_RULE_MATCHED;
        }
        Target target = new Target(request);
        if (target.isAmbiguous()
                && entries.stream().anyMatch(entry -> entry.clause().hasPaths())) {
            return AMBIGUOUS_PATH;
        }
        List<CompiledRule> toolRules = new ArrayList<>(1);
        List<HeaderChange> changes = new ArrayList<>(0);
        RuleRef explaining = null;
        Decision ending = null;
        int next = 0;
        while (ending == null && next < entries.size()) {
            RuleIndex.Entry first = entries.get(next);
            CompiledRule rule = first.rule();
            Fit fit = Fit.NONE;
            Fit fitToRefuse = Fit.NONE;
            while (next < entries.size() && entries.get(next).position() == first.position()) {
                RuleIndex.Entry entry = entries.get(next++);
                Fit entryFit = entry.clause().fit(request, target);
                fitToRefuse = fitToRefuse.or(entryFit);
                fit = entry.byAlias() ? fit : fit.or(entryFit);
            }
            if (rule.bypass() && fit.atLeast(Fit.AS_SENT)) {
                ending = Decisions.forwarded(Reason.BYPASS, rule.ref(), changes);
            } else if (rule.block() != null && fitToRefuse.atLeast(Fit.CANONICAL)) {
                ending = new Decision(Result.BLOCKED, Reason.BLOCK, null, rule.ref(), null, rule.block(), List.of());
            } else {
                if (rule.tools() != null && fitToRefuse.atLeast(Fit.LOOSE)) {
                    toolRules.add(rule);
                }
                if (fit.atLeast(Fit.CANONICAL) && rule.tls() == null) {
                    // The last rule to change a header explains the outcome, else the first to match.
                    if (explaining == null || !rule.changes().isEmpty()) {
                        explaining = rule.ref();
                    }
                    changes.addAll(rule.changes());
                }
            }
        }
        if (ending == null) {
            boolean matched = explaining != null || !toolRules.isEmpty();
            ending = Decisions.forwarded(matched ? Reason.RULES_PASSED : Reason.NO_RULE_MATCHED, explaining, changes);
        }
        return new Evaluation(toolRules, ending, request.headers(), options);
    }

    /** Whether a tool policy must read the whole body before any byte of the request is forwarded. */
    public boolean needsBody() {
        return !toolRules.isEmpty();
    }

    /** The decision. It reads {@code body} once if {@link #needsBody}, and otherwise not at all. */
    public Decision decide(Body body) {
        return needsBody() ? judge(McpReader.read(headers, body, options.bodyLimits())) : ending;
    }

    /** The decision for a needed body that passed the size limit while it arrived. */
    public Decision tooLarge() {
        Preconditions.checkState(needsBody(), "only a body under a tool policy has a size limit");
        return judge(new Reading.TooLarge(options.bodyLimits().maxBytes()));
    }

    private Decision judge(Reading reading) {
        Decision passed = null;
        for (CompiledRule rule : toolRules) {
            ToolPolicy.Verdict verdict = requireNonNull(rule.tools()).judge(reading, headers, options);
            if (verdict.answer() != null) {
                return decision(Result.BLOCKED, rule, verdict, List.of());
            }
            if (passed == null || (passed.reason() != Reason.TOOL_ALLOWED && verdict.reason() == Reason.TOOL_ALLOWED)) {
                passed = decision(ending.result(), rule, verdict, ending.changes());
            }
        }
        requireNonNull(passed);
        // A later block or bypass had the last word; otherwise the tool policy explains the outcome best.
        return ending.reason() == Reason.RULES_PASSED
                ? passed
                : new Decision(
                        ending.result(),
                        ending.reason(),
                        null,
                        ending.rule(),
                        passed.mcp(),
                        ending.answer(),
                        ending.changes());
    }

    private static Decision decision(
            Result result, CompiledRule rule, ToolPolicy.Verdict verdict, List<HeaderChange> changes) {
        return new Decision(
                result, verdict.reason(), verdict.detail(), rule.ref(), verdict.call(), verdict.answer(), changes);
    }
}

package dev.toolgate.policy;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Preconditions;
import dev.toolgate.mcp.McpReader;
import dev.toolgate.mcp.Reading;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A request's way through the chain, settled but for what tool policies make of its body. Immutable. */
public final class Evaluation {
    private static final Evaluation NO_RULE_MATCHED =
            settled(Decisions.forwarded(Reason.NO_RULE_MATCHED, null, List.of()));
    private static final Evaluation AMBIGUOUS_PATH = settled(Decision.refusal(
            Reason.AMBIGUOUS_PATH,
            400,
            "the path holds #, a backslash or a .. segment, which servers read differently"));

    private final List<Step> judging;
    private final Decision ending;
    private final Headers headers;
    private final EngineOptions options;

    /** {@code ending} is the outcome if the tool policy of each step in {@code judging} lets the request continue. */
    private Evaluation(List<Step> judging, Decision ending, Headers headers, EngineOptions options) {
        this.judging = judging;
        this.ending = ending;
        this.headers = headers;
        this.options = options;
    }

    static Evaluation settled(Decision decision) {
        return new Evaluation(List.of(), decision, Headers.of(), EngineOptions.DEFAULTS);
    }

    /** Runs the chain over {@code entries}, the clauses that name the request's host. */
    static Evaluation of(List<RuleIndex.Entry> entries, Request request, @Nullable Context context) {
        if (entries.isEmpty() || context == null) {
            return NO_RULE_MATCHED;
        }
        Target target = new Target(request);
        if (target.isAmbiguous()
                && entries.stream().anyMatch(entry -> entry.clause().hasPaths())) {
            return AMBIGUOUS_PATH;
        }
        Walk walk = Walk.of(entries, request, target);
        return new Evaluation(
                walk.judging(),
                walk.ending().along(walk.trail(context, request)),
                request.headers(),
                context.options());
    }

    /** Whether a tool policy must read the whole body before any byte of the request is forwarded. */
    public boolean needsBody() {
        return !judging.isEmpty();
    }

    /**
     * The decision, but for its {@link Injections}. It reads {@code body} once if {@link #needsBody}, and otherwise not
     * at all.
     */
    public Decision decide(Body body) {
        return needsBody() ? judge(McpReader.read(headers, body, options.bodyLimits())) : ending;
    }

    /** The decision for a needed body that passed the size limit while it arrived. */
    public Decision tooLarge() {
        Preconditions.checkState(needsBody(), "only a body under a tool policy has a size limit");
        return judge(new Reading.TooLarge(options.bodyLimits().maxBytes()));
    }

    private Decision judge(Reading reading) {
        Trail trail = ending.trail();
        Decision passed = null;
        for (Step step : judging) {
            ToolPolicy.Verdict verdict = requireNonNull(step.rule().tools()).judge(reading, headers, options);
            if (verdict.answer() != null) {
                return decision(Result.BLOCKED, step, verdict, List.of())
                        .along(trail == null ? null : trail.through(step));
            }
            if (passed == null || (passed.reason() != Reason.TOOL_ALLOWED && verdict.reason() == Reason.TOOL_ALLOWED)) {
                passed = decision(ending.result(), step, verdict, ending.changes());
            }
        }
        requireNonNull(passed);
        // A later block or bypass had the last word; otherwise the tool policy explains the outcome best.
        return ending.reason() == Reason.RULES_PASSED ? passed.along(trail) : ending.about(passed.mcp());
    }

    private static Decision decision(Result result, Step step, ToolPolicy.Verdict verdict, List<HeaderChange> changes) {
        return new Decision(
                result,
                verdict.reason(),
                verdict.detail(),
                step.rule().ref(),
                verdict.call(),
                verdict.answer(),
                changes);
    }
}

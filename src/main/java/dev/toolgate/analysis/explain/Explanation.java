package dev.toolgate.analysis.explain;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.toolgate.analysis.Hints;
import dev.toolgate.analysis.Prediction;
import dev.toolgate.analysis.Recorded;
import dev.toolgate.analysis.SimulatedCall;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.DecisionRecord;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * How one call is decided, question by question. A question that the call never came to is null. The names of the
 * components are those of the JSON form. No text holds a credential, but any may be a sandbox's.
 *
 * @param call its method and URL, without the query
 * @param policies every policy, first those that select the caller
 * @param rules the caller's chain, in order
 * @param result what the snapshot decides, for the call as far as it is known
 * @param recorded what was decided at the time, for a logged decision
 * @param unknowns why the verdict is unknown
 * @param notes what was assumed
 */
public record Explanation(
        Prediction verdict,
        Who caller,
        String call,
        List<Selection> policies,
        @Nullable CheckAnswer reach,
        @Nullable CheckAnswer tunnel,
        List<RuleLine> rules,
        @Nullable Ruling result,
        @Nullable Ruling recorded,
        List<String> unknowns,
        List<String> notes) {
    private static final JsonMapper JSON = JsonMapper.builder()
            .changeDefaultPropertyInclusion(all -> all.withValueInclusion(JsonInclude.Include.NON_NULL))
            .build();

    /** {@code pod} is {@code namespace/name}, or null for an address that belongs to no single Pod. */
    public record Who(@Nullable String pod, String source, Map<String, String> labels) {}

    public static Explanation of(SimulatedCall question, Snapshot snapshot) {
        return new Explainer(question, snapshot).explain(null);
    }

    /** Asks the snapshot about a recorded call, and sets the answer beside the recorded one. */
    public static Explanation of(DecisionRecord record, Snapshot snapshot, Hints hints) {
        SimulatedCall question = Recorded.question(record, snapshot, hints);
        return question == null
                ? Explainer.withoutDestination(record)
                : new Explainer(question, snapshot).explain(record);
    }

    /** The verdict and its cause, on one line. */
    public String summary() {
        return verdict + ": "
                + (result == null || !unknowns.isEmpty() ? String.join("; ", unknowns) : result.sentence());
    }

    /** What is null is left out. */
    public JsonNode json() {
        return JSON.valueToTree(this);
    }

    /** Safe for a terminal. */
    public String text() {
        return new ExplanationText(this).toString();
    }
}

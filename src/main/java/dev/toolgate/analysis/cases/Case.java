package dev.toolgate.analysis.cases;

import dev.toolgate.analysis.Question;
import dev.toolgate.analysis.Verdict;
import dev.toolgate.analysis.explain.Explanation;
import dev.toolgate.analysis.explain.Ruling;
import dev.toolgate.manifest.Location;
import dev.toolgate.policy.Snapshot;
import org.jspecify.annotations.Nullable;

/**
 * One row of a table: a call, and what should become of it.
 *
 * @param reason null if any will do, like {@code rule}
 */
public record Case(
        String name,
        Location location,
        Question question,
        Verdict expected,
        @Nullable String reason,
        @Nullable String rule) {
    public Report.Entry run(Snapshot snapshot) {
        Explanation explanation = Explanation.of(question, snapshot);
        Ruling result = explanation.result();
        boolean passed = explanation.verdict() == expected
                && result != null
                && (reason == null || reason.equals(result.reason()))
                && (rule == null || rule.equals(result.rule()));
        String wanted = expected + (reason == null ? "" : " for " + reason) + (rule == null ? "" : " by rule " + rule);
        return new Report.Entry(
                name,
                location.toString(),
                passed ? Report.Status.PASSED : Report.Status.FAILED,
                passed ? null : "expected " + wanted + ", but it is " + explanation.summary(),
                1,
                passed ? null : explanation);
    }
}

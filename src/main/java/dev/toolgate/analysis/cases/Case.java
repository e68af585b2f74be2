package dev.toolgate.analysis.cases;

import dev.toolgate.analysis.Prediction;
import dev.toolgate.analysis.SimulatedCall;
import dev.toolgate.analysis.explain.Explanation;
import dev.toolgate.analysis.explain.Ruling;
import dev.toolgate.manifest.syntax.Location;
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
        SimulatedCall question,
        Prediction expected,
        @Nullable String reason,
        @Nullable String rule) {
    public TestReport.Entry run(Snapshot snapshot) {
        Explanation explanation = Explanation.of(question, snapshot);
        Ruling result = explanation.result();
        boolean passed = explanation.verdict() == expected
                && result != null
                && (reason == null || reason.equals(result.reason()))
                && (rule == null || rule.equals(result.rule()));
        String wanted = expected + (reason == null ? "" : " for " + reason) + (rule == null ? "" : " by rule " + rule);
        return new TestReport.Entry(
                name,
                location.toString(),
                passed ? TestReport.Status.PASSED : TestReport.Status.FAILED,
                !passed,
                passed ? null : "expected " + wanted + ", but it is " + explanation.summary(),
                1,
                passed ? null : explanation);
    }
}

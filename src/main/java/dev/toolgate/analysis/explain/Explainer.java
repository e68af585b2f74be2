package dev.toolgate.analysis.explain;

import dev.toolgate.analysis.ChainRule;
import dev.toolgate.analysis.MissingInput;
import dev.toolgate.analysis.Prediction;
import dev.toolgate.analysis.Recorded;
import dev.toolgate.analysis.SimulatedCall;
import dev.toolgate.analysis.SimulatedCaller;
import dev.toolgate.analysis.SimulationResult;
import dev.toolgate.manifest.Pod;
import dev.toolgate.net.Addresses;
import dev.toolgate.policy.CredentialPlan;
import dev.toolgate.policy.Request;
import dev.toolgate.policy.RuleFit;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.McpCall;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lays an outcome out beside the policies that led to it. */
final class Explainer {
    private final SimulatedCall question;
    private final Snapshot snapshot;
    private final SimulationResult outcome;

    Explainer(SimulatedCall question, Snapshot snapshot) {
        this.question = question;
        this.snapshot = snapshot;
        this.outcome = SimulationResult.of(question, snapshot);
    }

    static Explanation withoutDestination(DecisionRecord record) {
        String pod = record.pod() == null ? null : record.namespace() + "/" + record.pod();
        return new Explanation(
                Prediction.DENIED,
                new Explanation.Who(pod, Addresses.text(record.source()), Map.of()),
                "no destination",
                List.of(),
                null,
                null,
                List.of(),
                null,
                Ruling.of(record.decision()),
                List.of(),
                List.of("the call ended before it named a destination, so no policy had a say"));
    }

    Explanation explain(@Nullable DecisionRecord record) {
        SimulatedCaller caller = question.caller();
        // Without the Pod's labels, every answer would be about some other caller.
        boolean known = !question.gaps().contains(MissingInput.LABELS);
        Pod pod = known ? caller.pod() : null;
        EgressVerdict reach = known ? outcome.reach() : null;
        Decision decision = known ? outcome.decision() : null;
        return new Explanation(
                outcome.verdict(),
                new Explanation.Who(
                        caller.pod() == null ? null : caller.toString(),
                        Addresses.text(caller.source()),
                        pod == null ? Map.of() : new TreeMap<>(pod.labels())),
                question.toString(),
                pod == null ? List.of() : Selection.all(snapshot, pod),
                reach == null ? null : Stage.of(reach, outcome.address()),
                reach == null || reach.refusal() != null ? null : Stage.of(outcome.plan()),
                pod == null || decision == null ? List.of() : rules(pod, decision),
                decision == null ? null : Ruling.of(decision),
                record == null ? null : Ruling.of(record.decision()),
                outcome.unknowns(),
                notes(record, reach, decision));
    }

    private List<RuleLine> rules(Pod pod, Decision decision) {
        return Stream.concat(
                        ChainRule.of(snapshot, pod, decision).stream()
                                .map(link -> RuleLine.of(link, question, outcome)),
                        snapshot.guards(pod).stream().map(guard -> RuleLine.of(guard, question, outcome, decision)))
                .toList();
    }

    private List<String> notes(
            @Nullable DecisionRecord record, @Nullable EgressVerdict reach, @Nullable Decision decision) {
        List<String> notes = new ArrayList<>();
        Prediction then = record == null ? null : Recorded.verdict(record);
        if (then == Prediction.UNKNOWN) {
            notes.add("the recorded call ended by a limit, a failure or the gateway's state, which is not asked again");
        } else if (then != null && outcome.verdict() != Prediction.UNKNOWN && then != outcome.verdict()) {
            notes.add("the call was " + then + " at the time, under other policies or flags than these");
        }
        if (question.caller().source().equals(SimulatedCaller.NOWHERE)) {
            notes.add("the caller has no address; the gateway knows a Pod only by its address");
        }
        if (reach != null && reach.refusal() == null && outcome.address() == null) {
            notes.add("the name was not resolved, and is taken to have a public address that no rule lists");
        }
        CredentialPlan injections = decision == null ? null : CredentialPlan.of(decision);
        if (injections != null && !injections.queries().isEmpty()) {
            notes.add("the credential provider was not asked, and is taken to answer");
        }
        if (decision != null && decision.forwards() && hasLiveState(decision.mcp())) {
            notes.add("a guard pins this tool or limits its rate, which only a running gateway can judge");
        }
        return notes;
    }

    private boolean hasLiveState(@Nullable McpCall call) {
        Pod pod = question.caller().pod();
        Request request = question.request();
        String tool = call == null ? null : call.tool();
        return pod != null
                && request != null
                && tool != null
                && snapshot.guards(pod).stream()
                        .filter(guard ->
                                RuleFit.of(guard, request, outcome.aliases()).matches())
                        .flatMap(guard -> guard.tools().stream())
                        .anyMatch(entry -> entry.covers(tool) && (entry.pin() != null || entry.rateLimit() != null));
    }
}

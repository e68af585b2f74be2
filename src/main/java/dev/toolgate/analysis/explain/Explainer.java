package dev.toolgate.analysis.explain;

import dev.toolgate.analysis.ChainRule;
import dev.toolgate.analysis.MissingInput;
import dev.toolgate.analysis.Prediction;
import dev.toolgate.analysis.Recorded;
import dev.toolgate.analysis.SimulatedCall;
import dev.toolgate.analysis.SimulatedCaller;
import dev.toolgate.analysis.SimulationResult;
import dev.toolgate.enforce.Forecast;
import dev.toolgate.manifest.Mark;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TcpRule;
import dev.toolgate.net.Addresses;
import dev.toolgate.policy.Need;
import dev.toolgate.policy.Route;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.state.Effect;
import dev.toolgate.policy.state.StateKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Lays an outcome out beside the policies that led to it. */
final class Explainer {
    private final SimulatedCall question;
    private final Snapshot snapshot;
    private final SimulationResult result;
    private final Forecast outcome;

    Explainer(SimulatedCall question, Snapshot snapshot) {
        this.question = question;
        this.snapshot = snapshot;
        this.result = SimulationResult.of(question, snapshot);
        this.outcome = result.forecast();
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
                Ruling.of(record),
                List.of(),
                List.of("the call ended before it named a destination, so no policy had a say"));
    }

    Explanation explain(@Nullable DecisionRecord record) {
        SimulatedCaller caller = question.caller();
        // Without the Pod's labels, every answer would be about some other caller.
        boolean known = !question.gaps().contains(MissingInput.LABELS);
        Pod pod = known ? caller.pod() : null;
        EgressVerdict reach = known ? outcome.egress() : null;
        Verdict verdict = known ? outcome.verdict() : null;
        return new Explanation(
                result.prediction(),
                new Explanation.Who(
                        caller.pod() == null ? null : caller.toString(),
                        Addresses.text(caller.source()),
                        pod == null ? Map.of() : new TreeMap<>(pod.labels())),
                question.toString(),
                pod == null ? List.of() : Selection.all(snapshot, pod),
                reach == null ? null : CheckAnswer.of(reach, outcome.address()),
                reach != null && outcome.known().routing() instanceof Route ? CheckAnswer.of(outcome.plan()) : null,
                pod == null || verdict == null ? List.of() : rules(pod, verdict.decision()),
                verdict == null ? null : Ruling.of(verdict),
                record == null ? null : Ruling.of(record),
                result.unknowns(),
                notes(record, reach, verdict));
    }

    private List<RuleLine> rules(Pod pod, Decision decision) {
        Map<ObjectId, List<ChainRule>> chain = ChainRule.of(snapshot, pod, decision).stream()
                .collect(Collectors.groupingBy(link -> link.profile().id()));
        List<RuleLine> lines = new ArrayList<>();
        boolean reached = outcome.known().routing() instanceof Route || ChainRule.isByTcpRule(decision);
        for (SecurityProfile profile : snapshot.profiles(pod)) {
            for (ChainRule link : chain.getOrDefault(profile.id(), List.of())) {
                lines.add(RuleLine.of(link, question, outcome));
                reached &= !(link.named()
                        && (ChainRule.endsChain(decision) || decision.reason() == Reason.TLS_PASSTHROUGH));
            }
            for (TcpRule rule : profile.tcpRules()) {
                RuleLine line = RuleLine.of(profile, rule, reached, question, outcome, decision);
                lines.add(line);
                reached &= line.state() != RuleLine.State.MATCHED || line.observing();
            }
        }
        snapshot.guards(pod).forEach(guard -> lines.add(RuleLine.of(guard, question, outcome, decision)));
        return lines;
    }

    private List<String> notes(
            @Nullable DecisionRecord record, @Nullable EgressVerdict reach, @Nullable Verdict verdict) {
        List<String> notes = new ArrayList<>();
        Prediction then = record == null ? null : Recorded.verdict(record);
        if (then == Prediction.UNKNOWN) {
            notes.add("the recorded call ended by a limit, a failure or the gateway's state, which is not asked again");
        } else if (then != null && result.prediction() != Prediction.UNKNOWN && then != result.prediction()) {
            notes.add("the call was " + then + " at the time, under other policies or flags than these");
        }
        if (question.caller().source().equals(SimulatedCaller.NOWHERE)) {
            notes.add("the caller has no address; the gateway knows a Pod only by its address");
        }
        if (reach != null
                && reach.allowed()
                && outcome.address() == null
                && !question.destination().host().isStdio()) {
            notes.add("the name was not resolved, and is taken to have a public address that no rule lists");
        }
        if (verdict != null && outcome.needed(Need.Credentials.class)) {
            notes.add("the credential provider was not asked, and is taken to answer");
        }
        if (verdict instanceof Verdict.Allow allow
                && (outcome.needed(Need.Callout.class) || allow.amendment() != null)) {
            notes.add("no callout's provider was asked, and each is taken to let the call go on unchanged");
        }
        if (verdict instanceof Verdict.Allow && outcome.needed(Need.Sharing.class)) {
            notes.add(
                    "a TrafficPolicy rejects other names; one with no address given here is taken not to share this one");
        }
        if (verdict instanceof Verdict.Allow allow) {
            allow.effects().stream()
                    .map(Effect::key)
                    .filter(StateKey.Mark.class::isInstance)
                    .map(StateKey.Mark.class::cast)
                    .forEach(mark -> notes.add("the call gives its Pod the label " + Mark.PREFIX + mark.name()));
        }
        if (outcome.needed(Need.Marks.class)) {
            notes.add("a mark could change this; only those among the labels shown are counted");
        }
        if (verdict instanceof Verdict.Allow
                && outcome.known().asked(Need.State.class).stream()
                        .flatMap(read -> read.keys().stream())
                        .anyMatch(key -> !(key instanceof StateKey.Mark))) {
            notes.add("a guard pins this tool or limits its rate, which only a running gateway can judge");
        }
        return notes;
    }
}

package dev.toolgate.analysis;

import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.net.Host;
import dev.toolgate.policy.Decision;
import dev.toolgate.policy.Destination;
import dev.toolgate.policy.Reason;
import dev.toolgate.policy.Request;
import dev.toolgate.policy.RuleFit;
import dev.toolgate.policy.Snapshot;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/** Finds what a question leaves open that could turn its verdict. */
final class Unknowns {
    private final Question question;
    private final Snapshot snapshot;
    private final Trial trial;
    private final Outcome known;
    private final List<String> found = new ArrayList<>();

    Unknowns(Question question, Snapshot snapshot, Trial trial, Outcome known) {
        this.question = question;
        this.snapshot = snapshot;
        this.trial = trial;
        this.known = known;
    }

    List<String> find() {
        if (lacks(Gap.LABELS)) {
            return List.of("the Pod " + question.caller() + " is no longer known, and the log holds no labels");
        }
        Decision decision = known.decision();
        if (decision == null) {
            return List.of("the tunnel is inspected, so the requests inside it decide, and they were not recorded");
        }
        address(decision);
        if (lacks(Gap.PROTOCOL) && differs(trial.run(known.aliases(), !question.tls()), decision)) {
            found.add("it matters whether the tunnel carried TLS, which was not recorded");
        }
        Request request = question.request();
        Pod pod = question.caller().pod();
        if (known.rulesRan()
                && request != null
                && pod != null
                && !question.gaps().isEmpty()) {
            rules(pod, request, decision);
        }
        return List.copyOf(found);
    }

    private void address(Decision decision) {
        Host host = question.destination().host();
        if (host.isAddress()) {
            trial.policy().names().stream()
                    .filter(name -> !question.addresses().containsKey(name))
                    .filter(name -> differs(trial.run(Set.of(name), question.tls()), decision))
                    .sorted(Comparator.comparing(Host::text))
                    .forEach(name -> found.add("it matters whether " + name + " resolves to " + host));
        } else if (known.address() == null
                && known.reach() != null
                && known.reach().refusal() != null
                && trial.policy()
                                .reachAtBest(Destination.of(question.destination()))
                                .refusal()
                        == null) {
            found.add("a TrafficPolicy allows some addresses, so it matters what " + host + " resolves to");
        }
    }

    private void rules(Pod pod, Request request, Decision decision) {
        for (ChainRule link : ChainRule.of(snapshot, pod, decision)) {
            if (link.reached()) {
                rule(link.profile(), link.rule(), request, decision);
            }
        }
        if (lacks(Gap.BODY) && trial.policy().match(request, known.aliases()).needsBody()) {
            // A block that follows denies the call whatever a tool policy makes of it.
            if (decision.reason() != Reason.BLOCK) {
                found.add("a tool policy reads the body, which was not recorded");
            }
        }
    }

    private void rule(SecurityProfile profile, Rule rule, Request request, Decision decision) {
        Actions actions = rule.actions();
        boolean refuses = actions.block() != null || actions.mcpToolPolicy() != null;
        if (!refuses && !actions.bypass()) {
            return;
        }
        String name = "rule " + rule.name() + " of " + profile.id().qualifiedName();
        boolean couldTurn = decision.forwards() ? refuses : actions.bypass();
        if (lacks(Gap.HEADERS_AND_QUERY)
                && couldTurn
                && RuleFit.of(profile, rule, request, known.aliases()).turnsOnHeadersOrQuery()) {
            found.add(name + " matches on headers or the query, which were not recorded");
        }
        if (lacks(Gap.WHOLE_PATH) && namesHostAndPaths(rule)) {
            found.add(name + " matches on the path, which the log cut short");
        }
    }

    private boolean namesHostAndPaths(Rule rule) {
        Host host = question.destination().host();
        return rule.match().stream()
                .anyMatch(match ->
                        !match.paths().isEmpty() && match.domains().stream().anyMatch(domain -> domain.matches(host)));
    }

    private boolean lacks(Gap gap) {
        return question.gaps().contains(gap);
    }

    private static boolean differs(Outcome other, Decision decision) {
        return other.verdict() != Verdict.of(decision);
    }
}

package dev.toolgate.analysis;

import dev.toolgate.enforce.Forecast;
import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.TcpRule;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.net.Body;
import dev.toolgate.net.Host;
import dev.toolgate.policy.RuleFit;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Destination;
import dev.toolgate.policy.input.Request;
import java.io.InputStream;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** Finds what a question leaves open that could turn its verdict. */
final class Unknowns {
    private static final Set<Reason> BY_PARAMETERS = Set.of(
            Reason.ARGUMENT_DENIED,
            Reason.BODY_DENIED,
            Reason.SECRET_IN_REQUEST,
            Reason.RESOURCE_DENIED,
            Reason.PROMPT_DENIED,
            Reason.AMBIGUOUS_CALL);

    /** Methods that pass a guard with no parameters, but may not with some. */
    private static final Set<String> MAY_NAME_SUBJECTS = Set.of("completion/complete", "subscriptions/listen");

    private static final Body TOO_LARGE = new Body() {
        @Override
        public long size() {
            return Long.MAX_VALUE;
        }

        @Override
        public InputStream open() {
            return InputStream.nullInputStream();
        }
    };

    private final SimulatedCall question;
    private final Snapshot snapshot;
    private final Simulation simulation;
    private final Forecast known;
    private final List<String> found = new ArrayList<>();

    Unknowns(SimulatedCall question, Snapshot snapshot, Simulation simulation, Forecast known) {
        this.question = question;
        this.snapshot = snapshot;
        this.simulation = simulation;
        this.known = known;
    }

    List<String> find() {
        if (lacks(MissingInput.LABELS)) {
            return List.of("the Pod " + question.caller() + " is no longer known, and the log holds no labels");
        }
        Verdict verdict = known.verdict();
        if (verdict == null) {
            return List.of("the tunnel is inspected, so the requests inside it decide, and they were not recorded");
        }
        address();
        if (lacks(MissingInput.PROTOCOL)
                && differs(simulation.run(question.addresses(), !question.tls(), question.body()))) {
            found.add("it matters whether the tunnel carried TLS, which was not recorded");
        }
        Request request = question.request();
        Pod pod = question.caller().pod();
        if (known.rulesRan()
                && request != null
                && pod != null
                && !question.gaps().isEmpty()) {
            rules(pod, request, verdict.decision());
        }
        return List.copyOf(found);
    }

    private void address() {
        Host host = question.destination().host();
        InetAddress address = host.address();
        EgressVerdict egress = known.egress();
        if (address != null) {
            simulation.policy().names().stream()
                    .filter(name -> !question.addresses().containsKey(name))
                    .filter(name ->
                            differs(simulation.run(Map.of(name, List.of(address)), question.tls(), question.body())))
                    .sorted(Comparator.comparing(Host::text))
                    .forEach(name -> found.add("it matters whether " + name + " resolves to " + host));
        } else if (known.address() == null
                && egress != null
                && !egress.allowed()
                && simulation
                        .policy()
                        .reachAtBest(Destination.of(question.destination()))
                        .allowed()) {
            found.add("a TrafficPolicy allows some addresses, so it matters what " + host + " resolves to");
        } else if (known.address() == null && tcpRulesCouldAllow()) {
            found.add("a TCP rule allows some addresses, so it matters what " + host + " resolves to");
        }
    }

    /** Whether a denied call would pass if its name had an address in a range that a TCP rule allows. */
    private boolean tcpRulesCouldAllow() {
        Pod pod = question.caller().pod();
        return pod != null
                && Prediction.of(known) == Prediction.DENIED
                && snapshot.profiles(pod).stream()
                        .flatMap(profile -> profile.tcpRules().stream())
                        .filter(TcpRule::allow)
                        .flatMap(rule -> rule.match().stream())
                        .flatMap(target -> target.cidrs().stream())
                        .anyMatch(range -> differs(simulation.run(
                                Map.of(question.destination().host(), List.of(range.base())),
                                question.tls(),
                                question.body())));
    }

    private void rules(Pod pod, Request request, Decision decision) {
        for (ChainRule link : ChainRule.of(snapshot, pod, decision)) {
            Actions actions = link.rule().actions();
            if (link.named() && actions.token() != null) {
                credential(actions.token(), decision);
            }
            if (link.reached()
                    && !link.profile().annotations().observing()
                    && (actions.refuses() || actions.bypass())) {
                head(
                        "rule " + link.rule().name() + " of "
                                + link.profile().id().qualifiedName(),
                        link.rule().match(),
                        decision.result().isForwarded() ? actions.refuses() : actions.bypass(),
                        () -> RuleFit.of(link.profile(), link.rule(), request, known.aliases()));
            }
        }
        for (ToolGuard guard : snapshot.guards(pod)) {
            if (!guard.annotations().observing()) {
                Supplier<RuleFit> fit = () -> RuleFit.of(guard, request, known.aliases());
                head(guard.id().toString(), guard.match(), decision.result().isForwarded(), fit);
                if (lacks(MissingInput.ARGUMENTS)
                        && readsParameters(guard, decision)
                        && fit.get().matches()) {
                    found.add(guard.id() + " judges the call's parameters, which were not recorded");
                }
            }
        }
        // What is denied with no body is denied with any. A body that is only observed passes at any size.
        if (lacks(MissingInput.BODY)
                && decision.result().isForwarded()
                && differs(simulation.run(question.addresses(), question.tls(), TOO_LARGE))) {
            found.add("a tool policy or guard reads the body, which was not recorded");
        }
    }

    /** Without its signature or its form, a request that was good at the time is refused. */
    private void credential(TokenTransformation action, Decision decision) {
        if (action.type() instanceof TokenTransformation.AliyunSts
                && decision.reason() == Reason.CREDENTIAL_FAILED
                && lacks(MissingInput.HEADERS_AND_QUERY)) {
            found.add("it matters how the request was signed, which was not recorded");
        } else if (action.answersLocally() && decision.reason() == Reason.OAUTH_REFUSED && lacks(MissingInput.BODY)) {
            found.add("an OAuth endpoint reads the body, which was not recorded");
        }
    }

    /** {@code couldTurn} is whether the verdict might be another if it matched. */
    private void head(String name, List<Match> matches, boolean couldTurn, Supplier<RuleFit> fit) {
        if (lacks(MissingInput.HEADERS_AND_QUERY)
                && couldTurn
                && matches.stream()
                        .anyMatch(match -> !match.headers().isEmpty()
                                || !match.queryParams().isEmpty())
                && fit.get().turnsOnHeadersOrQuery()) {
            found.add(name + " matches on headers or the query, which were not recorded");
        }
        Host host = question.destination().host();
        if (lacks(MissingInput.WHOLE_PATH)
                && matches.stream()
                        .anyMatch(match -> !match.paths().isEmpty()
                                && match.domains().stream().anyMatch(domain -> domain.matches(host)))) {
            found.add(name + " matches on the path, which the log cut short");
        }
    }

    private static boolean readsParameters(ToolGuard guard, Decision decision) {
        McpCall call = decision.mcp();
        if (call == null || !(decision.result().isForwarded() || BY_PARAMETERS.contains(decision.reason()))) {
            return false;
        }
        if (!guard.require().isEmpty()
                || (guard.secrets().inRequests() == ToolGuard.Secrets.Action.DENY
                        && !guard.secrets().exempt(call.tool()))) {
            return true;
        }
        String tool = call.tool();
        if (tool != null) {
            return guard.tools().stream()
                    .anyMatch(entry -> entry.covers(tool)
                            && (!entry.require().isEmpty()
                                    || (entry.approval() != null
                                            && entry.approval().when() != null)));
        }
        boolean restricts = guard.resources() != null || guard.prompts() != null;
        return restricts && (!decision.result().isForwarded() || MAY_NAME_SUBJECTS.contains(call.method()));
    }

    private boolean lacks(MissingInput gap) {
        return question.gaps().contains(gap);
    }

    private boolean differs(Forecast other) {
        return Prediction.of(other) != Prediction.of(known);
    }
}

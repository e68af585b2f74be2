package dev.toolgate.analysis.check;

import com.google.common.collect.Iterables;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Peer;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.ServiceAddresses;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** TrafficPolicies that contradict each other, or name a Service that is not there. */
record TrafficChecks(CheckContext context, Findings findings) {

    /** One peer of one rule. */
    private record Claim(Section section, Section.Line line, DestinationSet destinations) {
        boolean allows() {
            return line.rule().allow();
        }

        boolean isGlobal() {
            return section.policy().id().kind().isGlobal();
        }

        String verb() {
            return allows() ? "allows" : "rejects";
        }
    }

    void run() {
        List<TrafficPolicy> policies = context.policies(TrafficPolicy.class);
        Set<ObjectId> services = context.inventory
                .all(ServiceAddresses.class)
                .flatMap(part -> Stream.ofNullable(part.service()))
                .collect(Collectors.toSet());
        for (TrafficPolicy policy : policies) {
            Stream.concat(Stream.ofNullable(policy.egress()), Stream.ofNullable(policy.ingress()))
                    .flatMap(List::stream)
                    .forEach(rule -> services(policy, rule, services));
        }
        priorities(Section.of(policies, true));
        priorities(Section.of(policies, false));
    }

    private void services(TrafficPolicy policy, TrafficRule rule, Set<ObjectId> services) {
        for (Peer peer : Iterables.concat(rule.from(), rule.to())) {
            if (peer instanceof Peer.Service service && !service.isWildcard() && !services.contains(service.id())) {
                findings.add(
                        Code.MISSING_SERVICE,
                        policy,
                        rule.location(),
                        rule.name() + " names " + service.id() + ", which does not exist",
                        "The peer matches no address, so it " + (rule.allow() ? "allows" : "rejects") + " nothing.",
                        "Correct the name and namespace. In files, add the Service and its EndpointSlices.");
            }
        }
    }

    private void priorities(List<Section> sections) {
        ScopeIndex<Claim> allowing = new ScopeIndex<>();
        ScopeIndex<Claim> rejecting = new ScopeIndex<>();
        Map<Integer, List<Section>> byPriority = sections.stream()
                .collect(Collectors.groupingBy(
                        section -> section.policy().priority(), TreeMap::new, Collectors.toList()));
        // Policies of equal priority keep their order if priorities are reversed, so they must not be compared with
        // each other: index them only after all are checked.
        for (List<Section> equals : byPriority.values()) {
            List<Claim> claims = new ArrayList<>();
            for (Section section : equals) {
                for (Section.Line line : section.lines()) {
                    List<Claim> own = line.destinationSets().stream()
                            .map(destinations -> new Claim(section, line, destinations))
                            .toList();
                    contradiction(own, line.rule().allow() ? rejecting : allowing);
                    claims.addAll(own);
                }
            }
            ties(claims);
            claims.forEach(claim -> (claim.allows() ? allowing : rejecting)
                    .add(claim.section().callers(), claim.destinations(), claim));
        }
    }

    /** Among equal priorities the order turns on selectors, ages and names, which a tenant can choose. */
    private void ties(List<Claim> equals) {
        ScopeIndex<Claim> allowing = new ScopeIndex<>();
        equals.stream()
                .filter(claim -> claim.allows() && !claim.isGlobal())
                .forEach(claim -> allowing.add(claim.section().callers(), claim.destinations(), claim));
        for (Claim claim : equals) {
            if (!claim.allows() && claim.isGlobal()) {
                allowing.findOverlapping(
                                claim.section().callers(), claim.destinations(), other -> bothDecide(claim, other))
                        .ifPresent(allow -> reportTie(claim, allow));
            }
        }
    }

    private void reportTie(Claim reject, Claim allow) {
        TrafficPolicy global = reject.section().policy();
        TrafficPolicy tenant = allow.section().policy();
        findings.add(
                Code.PRIORITY_TIE,
                global,
                reject.line().rule().location(),
                "%s rejects %s, and %s (%s) allows it at the same priority, %d"
                        .formatted(
                                reject.line().rule().name(),
                                reject.destinations().intersection(allow.destinations()),
                                tenant.id(),
                                allow.line().rule().location(),
                                global.priority()),
                TrafficPolicy.ORDER.compare(tenant, global) < 0
                        ? "The allow wins the tie, so for a Pod that both select, it is allowed."
                        : "The reject wins the tie, but only by its selector, age or name.",
                "Give the global policy a lower number. To cut one Pod off, label it " + Pod.BLOCKED + "=true.");
    }

    private void contradiction(List<Claim> claims, ScopeIndex<Claim> opposed) {
        for (Claim claim : claims) {
            Optional<Claim> earlier = opposed.findOverlapping(
                    claim.section().callers(), claim.destinations(), other -> bothDecide(claim, other));
            if (earlier.isPresent()) {
                report(claim, earlier.get());
                return;
            }
        }
    }

    private static boolean bothDecide(Claim a, Claim b) {
        DestinationSet destinations = a.destinations().intersection(b.destinations());
        return IntStream.concat(
                        IntStream.of(1),
                        IntStream.concat(
                                a.section().boundaryPorts(), b.section().boundaryPorts()))
                .distinct()
                .anyMatch(port -> Stream.of(TrafficRule.Protocol.values())
                        .anyMatch(protocol -> a.section().decides(a.line(), destinations, protocol, port)
                                && b.section().decides(b.line(), destinations, protocol, port)));
    }

    private void report(Claim loser, Claim winner) {
        TrafficPolicy own = loser.section().policy();
        TrafficPolicy other = winner.section().policy();
        findings.add(
                Code.PRIORITY_DIRECTION,
                own,
                loser.line().rule().location(),
                "%s %s %s at priority %d, and %s (%s) %s it at priority %d"
                        .formatted(
                                loser.line().rule().name(),
                                loser.verb(),
                                loser.destinations().intersection(winner.destinations()),
                                own.priority(),
                                other.id(),
                                winner.line().rule().location(),
                                winner.verb(),
                                other.priority()),
                "The lower number goes first, so for a Pod that both select, it is "
                        + (winner.allows() ? "allowed" : "rejected") + ". The CRD's description says the opposite.",
                "Make sure that the policy meant to win has the lower number, or put both rules in one policy.");
    }
}

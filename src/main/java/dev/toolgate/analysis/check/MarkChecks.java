package dev.toolgate.analysis.check;

import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.Mark;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TcpRule;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import dev.toolgate.manifest.syntax.Spelling;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A sandbox chooses its calls, and so its marks. A mark must therefore only ever close. */
record MarkChecks(CheckContext context, Findings findings) {
    void run() {

        for (Policy policy : context.policies) {
            for (LabelSelector.Requirement requirement : policy.selector().requirements()) {
                if (Mark.isLabel(requirement.key())) {
                    check(policy, requirement, context.marks);
                }
            }
        }
    }

    private void check(Policy policy, LabelSelector.Requirement requirement, Set<String> left) {
        String label = requirement.key();
        boolean marked = requirement.holdsFor(Map.of(label, "true"));
        if (marked == requirement.holdsFor(Map.of()) || !left.contains(label)) {
            findings.add(
                    Code.UNKNOWN_MARK,
                    policy,
                    policy.location(),
                    left.contains(label)
                            ? "the selector compares " + label + " with another value than \"true\""
                            : "no guard leaves the mark " + label + Findings.didYouMean(Spelling.nearest(label, left)),
                    "No call changes which Pods the policy selects.",
                    "Compare the name with tools[].marks. A mark's value is \"true\".");
        }
        if (marked != requirement.holdsFor(Map.of()) && (marked ? grants(policy) : restricts(policy))) {
            findings.add(
                    Code.MARK_OPENS,
                    policy,
                    policy.location(),
                    marked
                            ? "the policy grants something to Pods with the mark " + label
                            : "the policy stops restricting a Pod once it has the mark " + label,
                    "A sandbox can open that for itself, by calling the tool that leaves the mark.",
                    "Select marked Pods only to take something away.");
        }
    }

    private boolean grants(Policy policy) {
        if (policy instanceof SecurityProfile profile) {
            return profile.tcpRules().stream().anyMatch(TcpRule::allow)
                    || profile.rules().stream()
                            .map(Rule::actions)
                            .anyMatch(actions -> actions.bypass()
                                    || actions.tls() == Actions.Tls.PASSTHROUGH
                                    || (actions.token() != null && actions.block() == null));
        }
        if (!(policy instanceof TrafficPolicy traffic)) {
            return false;
        }
        // With no other TrafficPolicy, everything was open before the mark.
        List<Section> before = others(traffic).stream()
                .filter(other -> !other.policy().selector().equals(traffic.selector()))
                .toList();
        return !before.isEmpty() && Section.of(List.of(traffic), true).stream().anyMatch(own -> opens(own, before));
    }

    /** Whether it allows something that those sections, in their order, do not. */
    private static boolean opens(Section own, List<Section> before) {
        int[] ports = IntStream.concat(
                        IntStream.of(1),
                        Stream.concat(Stream.of(own), before.stream()).flatMapToInt(Section::boundaryPorts))
                .distinct()
                .toArray();
        for (Section.Line line : own.lines()) {
            for (DestinationSet destinations : line.destinationSets()) {
                if (line.rule().allow()
                        && IntStream.of(ports)
                                .anyMatch(port -> own.decides(line, destinations, TrafficRule.Protocol.TCP, port)
                                        && !allows(before, own, destinations, port))) {
                    return true;
                }
            }
        }
        return false;
    }

    private static boolean allows(List<Section> sections, Section own, DestinationSet destinations, int port) {
        for (Section section : sections) {
            for (Section.Line line : section.lines()) {
                for (DestinationSet named : line.rule().covers(TrafficRule.Protocol.TCP, port)
                        ? line.destinationSets()
                        : List.<DestinationSet>of()) {
                    if (named.contains(destinations)) {
                        return line.rule().allow();
                    }
                    if (!line.rule().allow()
                            && destinations.contains(named)
                            && TrafficPolicy.ORDER.compare(own.policy(), section.policy()) < 0
                            && own.lines().stream()
                                    .noneMatch(mine -> !mine.rule().allow()
                                            && mine.destinationSets().contains(named))) {
                        return false;
                    }
                }
            }
        }
        return false;
    }

    private boolean restricts(Policy policy) {
        if (policy instanceof SecurityProfile profile) {
            return profile.tcpRules().stream().anyMatch(rule -> !rule.allow())
                    || profile.rules().stream().anyMatch(rule -> rule.actions().refuses());
        }
        if (policy instanceof TrafficPolicy traffic) {
            // A Pod that no TrafficPolicy selects may reach everything.
            Callers callers = Callers.of(policy).ignoringMarks();
            List<TrafficRule> egress = traffic.egress();
            return egress != null
                    && (egress.stream().anyMatch(rule -> !rule.allow())
                            || others(traffic).stream()
                                    .noneMatch(other ->
                                            other.callers().ignoringMarks().includes(callers)));
        }
        return true;
    }

    /** The egress rules of the other policies that may select the same Pods. */
    private List<Section> others(TrafficPolicy policy) {
        Callers callers = Callers.of(policy).ignoringMarks();
        return Section.of(
                context.policies(TrafficPolicy.class).stream()
                        .filter(other -> !other.id().equals(policy.id())
                                && Callers.of(other).overlaps(callers))
                        .toList(),
                true);
    }
}

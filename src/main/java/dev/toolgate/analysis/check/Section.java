package dev.toolgate.analysis.check;

import com.google.common.collect.ImmutableList;
import dev.toolgate.manifest.Peer;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The egress or the ingress rules of one TrafficPolicy. */
record Section(TrafficPolicy policy, List<Line> lines) {

    /**
     * @param destinationSets the rule's remote peers: {@code to} for egress, {@code from} for ingress
     * @param always whether it has no condition on the local Pod
     */
    record Line(TrafficRule rule, List<DestinationSet> destinationSets, boolean always) {}

    /** The sections for that direction, in the order in which the policies are evaluated. */
    static List<Section> of(List<TrafficPolicy> policies, boolean egress) {
        List<Section> sections = new ArrayList<>();
        for (TrafficPolicy policy : ImmutableList.sortedCopyOf(TrafficPolicy.ORDER, policies)) {
            List<TrafficRule> rules = egress ? policy.egress() : policy.ingress();
            if (rules != null) {
                sections.add(new Section(
                        policy, rules.stream().map(rule -> line(rule, egress)).toList()));
            }
        }
        return sections;
    }

    private static Line line(TrafficRule rule, boolean egress) {
        List<Peer> far = egress ? rule.to() : rule.from();
        return new Line(
                rule,
                far.isEmpty()
                        ? List.of(DestinationSet.EVERYWHERE)
                        : far.stream().map(DestinationSet::of).toList(),
                (egress ? rule.from() : rule.to()).isEmpty());
    }

    Callers callers() {
        return Callers.of(policy);
    }

    /** Whether the rule matches that port, and no earlier rule decides it for all those destinations. */
    boolean decides(Line line, DestinationSet destinations, TrafficRule.Protocol protocol, int port) {
        return line.rule().covers(protocol, port)
                && lines.stream()
                        .takeWhile(earlier ->
                                !earlier.rule().name().equals(line.rule().name()))
                        .noneMatch(earlier -> earlier.always()
                                && earlier.rule().covers(protocol, port)
                                && earlier.destinationSets().stream().anyMatch(wide -> wide.contains(destinations)));
    }

    /** The ports at which the answer can change. */
    IntStream boundaryPorts() {
        return lines.stream()
                .flatMap(line -> line.rule().ports().stream())
                .flatMapToInt(range -> IntStream.of(range.first(), Math.min(range.last() + 1, TrafficRule.Ports.MAX)));
    }
}

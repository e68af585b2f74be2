package dev.toolgate.analysis.check;

import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import java.util.List;
import java.util.Optional;

/** Notes a tool policy whose callers can still reach any other host. */
final class OtherHosts {
    private static final List<Integer> WEB_PORTS = List.of(443, 80);

    private final CheckContext context;
    private final Findings findings;
    private final ScopeIndex<Section> restricting = new ScopeIndex<>();
    private final ScopeIndex<Section> rejectingAll = new ScopeIndex<>();
    private final ScopeIndex<Section> allowingAll = new ScopeIndex<>();
    private final KnownPods unrestricted;

    OtherHosts(CheckContext context, Findings findings) {
        this.context = context;
        this.findings = findings;
        for (Section section : Section.of(context.policies(TrafficPolicy.class), true)) {
            restricting.add(section.callers(), DestinationSet.EVERYWHERE, section);
            if (WEB_PORTS.stream().anyMatch(port -> decidesAll(section, true, port))) {
                allowingAll.add(section.callers(), DestinationSet.EVERYWHERE, section);
            } else if (WEB_PORTS.stream().allMatch(port -> decidesAll(section, false, port))) {
                rejectingAll.add(section.callers(), DestinationSet.EVERYWHERE, section);
            }
        }
        unrestricted = new KnownPods(context.podList.stream()
                .filter(pod ->
                        restricting.findCovering(pod, DestinationSet.EVERYWHERE).isEmpty())
                .toList());
    }

    void run() {
        for (SecurityProfile profile : context.policies(SecurityProfile.class)) {
            List<Rule> rules = profile.rules().stream()
                    .filter(rule -> rule.actions().mcpToolPolicy() != null)
                    .toList();
            if (!rules.isEmpty()
                    && rules.stream()
                            .flatMap(rule -> rule.match().stream())
                            .noneMatch(match -> match.domains().contains(Domain.ANY))) {
                whyOpen(Callers.of(profile))
                        .ifPresent(why -> findings.add(
                                Code.OTHER_HOSTS_OPEN,
                                profile,
                                rules.get(0).location(),
                                "the profile has a tool policy, but " + why,
                                "Its Pods can reach other MCP servers, and this one under a second name, with no tool policy.",
                                "Select these Pods with a TrafficPolicy that allows only the hosts they need."));
            }
        }
    }

    private Optional<String> whyOpen(Callers callers) {
        boolean restricted = restricting
                        .findCovering(callers, DestinationSet.EVERYWHERE, any -> true)
                        .isPresent()
                || (context.pods.anyAmong(callers) && !unrestricted.anyAmong(callers));
        if (!restricted) {
            return Optional.of("no TrafficPolicy closes other hosts for all of its Pods");
        }
        return allowingAll
                .findOverlapping(callers, DestinationSet.EVERYWHERE, open -> !isOverruled(open, callers))
                .map(open -> open.policy().id() + " allows every host");
    }

    private boolean isOverruled(Section open, Callers callers) {
        return rejectingAll
                .findCovering(
                        callers,
                        DestinationSet.EVERYWHERE,
                        closed -> TrafficPolicy.ORDER.compare(closed.policy(), open.policy()) < 0)
                .isPresent();
    }

    private static boolean decidesAll(Section section, boolean allow, int port) {
        return section.lines().stream()
                .anyMatch(line -> line.rule().allow() == allow
                        && (allow || line.always())
                        && line.destinationSets().stream()
                                .anyMatch(destinations -> destinations.contains(DestinationSet.ANY_NAME))
                        && section.decides(line, DestinationSet.ANY_NAME, TrafficRule.Protocol.TCP, port));
    }
}

package dev.toolgate.analysis.check;

import com.google.common.collect.ImmutableList;
import com.google.common.net.InetAddresses;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TcpRule;
import dev.toolgate.net.Addresses;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Finds an {@code Allow} among the {@code tcpRules} that keeps a later profile's rule from running. */
record TcpChecks(CheckContext context, Findings findings) {
    void run() {
        List<SecurityProfile> profiles =
                ImmutableList.sortedCopyOf(SecurityProfile.ORDER.reversed(), context.policies(SecurityProfile.class));
        if (profiles.stream().allMatch(profile -> profile.tcpRules().isEmpty())) {
            return;
        }
        Map<ObjectId, List<RuleTarget>> restraints = context.rules.stream()
                .flatMap(List::stream)
                .filter(target -> target.isEnforced() && target.actions().refuses())
                .collect(Collectors.groupingBy(target -> target.profile().id()));
        ScopeIndex<RuleTarget> later = new ScopeIndex<>();
        for (SecurityProfile profile : profiles) {
            for (TcpRule rule : profile.tcpRules()) {
                if (rule.allow() && !profile.annotations().observing()) {
                    check(profile, rule, later);
                }
            }
            restraints.getOrDefault(profile.id(), List.of()).forEach(target -> target.addTo(later));
        }
    }

    private void check(SecurityProfile profile, TcpRule rule, ScopeIndex<RuleTarget> later) {
        Function<Predicate<RuleTarget>, Optional<RuleTarget>> find = wanted -> later.findOverlapping(
                Callers.of(profile), DestinationSet.ANY_NAME, target -> wanted.test(target) && couldHide(rule, target));
        find.apply(target -> target.actions().mcpToolPolicy() != null)
                .or(() -> find.apply(target -> true))
                .ifPresent(hidden -> report(profile, rule, hidden));
    }

    /** A name may resolve to any address. */
    private static boolean couldHide(TcpRule rule, RuleTarget target) {
        String domain = target.destinations().text();
        InetAddress address = InetAddresses.isInetAddress(domain) ? Addresses.parse(domain) : null;
        return rule.match().stream()
                .anyMatch(own -> Matches.overlap(Matches.on(List.of(), own.ports()), target.match())
                        && (address == null
                                || own.cidrs().isEmpty()
                                || own.cidrs().stream().anyMatch(range -> range.contains(address))));
    }

    private void report(SecurityProfile profile, TcpRule rule, RuleTarget hidden) {
        String restraint = hidden.actions().restraint();
        boolean outranks =
                hidden.profile().id().kind().isGlobal() && !profile.id().kind().isGlobal();
        findings.add(
                outranks ? Code.GLOBAL_OUTRANKED : Code.RULE_SKIPPED,
                profile,
                rule.location(),
                "tcpRules entry " + rule.name() + " has an Allow that skips the " + restraint + " in rule "
                        + hidden.rule().name() + " of " + hidden.profile().id() + " ("
                        + hidden.rule().location() + ")",
                "For a Pod that both select, " + hidden.destinations() + " is reached without that " + restraint
                        + " at any address and port that this entry matches.",
                "Give this profile a priority above " + hidden.profile().priority()
                        + ", or give the two rules ports that differ. No Allow skips a ToolGuard.");
    }
}

package dev.toolgate.analysis.diff;

import static java.util.Objects.requireNonNullElse;

import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.Peer;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import java.util.List;
import java.util.stream.Stream;

/** What a policy can do to the effect of other policies, which decides how many must be tried together. */
final class Traits {
    private Traits() {}

    /** Whether it can end the chain for a call that is not refused. */
    static boolean skipsOthers(Rule rule) {
        TokenTransformation token = rule.actions().token();
        return rule.actions().bypass() || (token != null && token.answersLocally());
    }

    /** Whether it can change a request. */
    static boolean edits(Rule rule) {
        Actions actions = rule.actions();
        return actions.token() != null
                || actions.callout() != null
                || !actions.setHeaders().isEmpty()
                || !actions.removeHeaders().isEmpty();
    }

    /** Whether it leaves a call unjudged that it would judge if a guard matched too. */
    static boolean passesOddVersions(Rule rule) {
        Actions.McpToolPolicy tools = rule.actions().mcpToolPolicy();
        return tools != null && tools.passUnsupportedVersion();
    }

    /** Whether it can only refuse more calls, and never lets one past another policy. */
    static boolean onlyRestricts(Policy policy) {
        return policy instanceof ToolGuard
                || (policy instanceof SecurityProfile profile
                        && profile.tcpRules().isEmpty()
                        && profile.rules().stream()
                                .noneMatch(rule ->
                                        skipsOthers(rule) || rule.actions().tls() != null));
    }

    static Stream<Rule> rules(Policy policy) {
        return policy instanceof SecurityProfile profile ? profile.rules().stream() : Stream.empty();
    }

    static Stream<Domain> domains(Policy policy) {
        if (policy instanceof TrafficPolicy traffic) {
            return egress(traffic).stream().flatMap(Traits::domains);
        }
        return (policy instanceof ToolGuard guard
                        ? guard.match().stream()
                        : rules(policy).flatMap(rule -> rule.match().stream()))
                .flatMap(match -> match.domains().stream());
    }

    static Stream<Domain> domains(TrafficRule rule) {
        return rule.to().stream()
                .flatMap(peer -> peer instanceof Peer.Fqdn fqdn ? Stream.of(fqdn.domain()) : Stream.empty());
    }

    static List<TrafficRule> egress(TrafficPolicy policy) {
        return requireNonNullElse(policy.egress(), List.of());
    }

    /** Whether it can bear on a host that it does not name. */
    static boolean reachesAnyHost(Policy policy) {
        return policy instanceof TrafficPolicy
                || (policy instanceof SecurityProfile profile
                        && !profile.tcpRules().isEmpty())
                || domains(policy).anyMatch(Traits::reachesAnyHost);
    }

    /** Any name may resolve to an address. */
    static boolean reachesAnyHost(Domain domain) {
        return domain.suffix() == null && domain.exactName().isEmpty();
    }
}

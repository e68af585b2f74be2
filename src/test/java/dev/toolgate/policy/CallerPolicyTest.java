package dev.toolgate.policy;

import static dev.toolgate.policy.Policies.CALLER;
import static dev.toolgate.policy.Policies.POD;
import static dev.toolgate.policy.Policies.get;
import static dev.toolgate.policy.Policies.object;
import static dev.toolgate.policy.Policies.pod;
import static dev.toolgate.policy.Policies.policy;
import static dev.toolgate.policy.Policies.profile;
import static dev.toolgate.policy.Policies.rule;
import static dev.toolgate.policy.Policies.snapshot;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Destination;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.policy.input.Resolution;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CallerPolicyTest {
    private static final String BLOCK_ALL = "rules: [" + rule("r", "domains: ['*']", "block: {}") + "]";
    private static final String TUNNEL_RULES = profile(
            rule("ssh", "domains: ['*.test'], ports: [22]", "tls: {action: Passthrough}"),
            rule("denied", "domains: [denied.example]", "tls: {action: Deny}"),
            rule("plain", "domains: [plain.example], schemes: [http]", "block: {}"),
            rule("stamp", "domains: [stamp.example]", "headerManipulation: {remove: [a]}"),
            rule("block", "domains: ['*.test'], paths: [{value: /x}]", "block: {}"),
            rule("late", "domains: ['*.test']", "tls: {action: Passthrough}"));

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            status: {podIP: 10.0.0.1}                            | true
            status: {podIPs: [{ip: "fd00::1"}, {ip: 10.0.0.1}]}  | true
            status: {podIP: 10.0.0.1, podIPs: [{ip: 10.0.0.1}]}  | true
            status: {podIP: 10.0.0.2}                            | false
            status: {phase: Pending}                             | false
            status: {podIP: 10.0.0.1, phase: Succeeded}          | false
            status: {podIP: 10.0.0.1, phase: Failed}             | false
            status: {podIP: 10.0.0.1}, spec: {hostNetwork: true} | false
            """)
    void theCallerIsTheLivePodThatOwnsTheAddress(String fields, boolean known) {
        CallerPolicy policy = snapshot(pod("a", fields), EngineOptions.DEFAULTS).policyFor(CALLER);

        assertThat(policy.pod() != null).isEqualTo(known);
        assertThat(get(policy, "a.test", "/").reason())
                .isEqualTo(known ? Reason.NO_RULE_MATCHED : Reason.UNKNOWN_CALLER);
    }

    @Test
    void anAddressThatTwoPodsClaimBelongsToNeither() {
        CallerPolicy policy = policy(pod("twin", "status: {podIP: 10.0.0.1}"));

        assertThat(get(policy, "a.test", "/").answer().status()).isEqualTo(403);
        assertThat(plans(policy, "a.test:443")).isEqualTo("close unknown_caller, close unknown_caller");
    }

    @Test
    void anAllowedUnknownCallerHasNoRulesButStillTheGuard() {
        EngineOptions options = new EngineOptions(
                true, false, false, null, EngineOptions.DEFAULTS.bodyLimits(), Set.of(), null, Set.of());
        CallerPolicy policy = snapshot(
                        object("GlobalSecurityProfile", "name: g", "selector: {}, " + BLOCK_ALL), options)
                .policyFor(CALLER);

        assertThat(get(policy, "a.test", "/").forwards()).isTrue();
        assertThat(policy.reach(Destination.of(Authority.parse("a.test:80")), Addresses.parse("127.0.0.1"))
                        .reason())
                .isEqualTo(Reason.GUARDED_ADDRESS);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            matchLabels: {}                                                   | true
            matchLabels: {app: agent}                                         | true
            matchLabels: {app: agent, tier: a}                                | false
            matchExpressions: [{key: app, operator: In, values: [a, agent]}]  | true
            matchExpressions: [{key: app, operator: NotIn, values: [agent]}]  | false
            matchExpressions: [{key: tier, operator: NotIn, values: [a]}]     | true
            matchExpressions: [{key: tier, operator: Exists}]                 | false
            matchExpressions: [{key: tier, operator: DoesNotExist}]           | true
            """)
    void aSelectorLooksAtTheCallersLabels(String selector, boolean selects) {
        CallerPolicy policy =
                policy(object("GlobalSecurityProfile", "name: g", "selector: {" + selector + "}, " + BLOCK_ALL));
        assertThat(get(policy, "a.test", "/").reason()).isEqualTo(selects ? Reason.BLOCK : Reason.NO_RULE_MATCHED);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a.test:22          | relay tls_passthrough, relay tls_passthrough
            a.test:443         | inspect, close not_inspectable
            denied.example:443 | close tls_denied, relay no_rule_matched
            plain.example:443  | relay no_rule_matched, close not_inspectable
            stamp.example:443  | inspect, relay no_rule_matched
            other.example:443  | relay no_rule_matched, relay no_rule_matched
            10.9.9.9:443       | inspect, relay no_rule_matched
            """)
    void theFirstRuleThatCouldMatchDecidesForTlsAndForOtherBytes(String destination, String plans) {
        assertThat(plans(policy(TUNNEL_RULES), destination)).isEqualTo(plans);
    }

    @Test
    void namelessTlsIsRelayedForACallerThatNoProfileSelects() {
        assertThat(plans(policy(""), "10.9.9.9:443")).startsWith("relay");
    }

    @Test
    void inspectingAllYieldsOnlyToATlsRule() {
        EngineOptions options = new EngineOptions(
                false, true, false, null, EngineOptions.DEFAULTS.bodyLimits(), Set.of(), null, Set.of());
        CallerPolicy policy = snapshot(POD + TUNNEL_RULES, options).policyFor(CALLER);

        assertThat(plans(policy, "other.example:443")).startsWith("inspect");
        assertThat(plans(policy, "a.test:22")).startsWith("relay");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            namespace: team  | matchLabels: {app: agent} | domains: [a.test]           | true  | false
            namespace: team  | matchLabels: {app: other} | domains: [a.test]           | false | false
            namespace: other | matchLabels: {app: agent} | domains: [a.test]           | false | false
            namespac: team   | matchLabels: {app: agent} | domains: [a.test]           | true  | false
            namespace: team  | matchLabel: {app: other}  | domains: [a.test]           | true  | false
            namespace: team  | matchLabels: {app: agent} | domain: [a.test]            | true  | true
            namespace: team  | matchLabels: {app: agent} | domains: ["https://a.test"] | true  | true
            """)
    void anInvalidProfileClosesWhatItCouldHaveMeant(
            String namespace, String selector, String match, boolean named, boolean others) {
        String spec = "selector: {" + selector + "}, rules: [" + rule("r", match, "blok: {}") + "]";
        CallerPolicy policy = policy(object("SecurityProfile", "name: p, " + namespace, spec));

        assertThat(get(policy, "a.test", "/").reason() == Reason.INVALID_POLICY).isEqualTo(named);
        assertThat(get(policy, "b.test", "/").reason() == Reason.INVALID_POLICY).isEqualTo(others);
    }

    @Test
    void nothingIsRelayedToAHostThatAnInvalidPolicyCloses() {
        CallerPolicy policy = policy(TUNNEL_RULES + object("GlobalTrafficPolicy", "name: t", "selector: {}"));

        assertThat(plans(policy, "a.test:22")).isEqualTo("inspect, close invalid_policy");
        assertThat(get(policy, "a.test", "/").answer().status()).isEqualTo(503);
        assertThat(get(policy, "a.test", "/").rule()).isEqualTo(new RuleRef("t", null));
    }

    private static String plans(CallerPolicy policy, String destination) {
        Authority authority = Authority.parse(destination);
        Known resolved = Known.NOTHING.with(new Need.Addresses(authority.host()), new Resolution(List.of(), true));
        return describe(Engine.evaluate(
                        policy, new Message.Tunnel(authority, true), withoutAliases(policy, authority, resolved)))
                + ", "
                + describe(Engine.evaluate(
                        policy, new Message.Tunnel(authority, false), withoutAliases(policy, authority, resolved)));
    }

    private static Known withoutAliases(CallerPolicy policy, Authority to, Known known) {
        return to.host().isAddress()
                ? known.with(new Need.Aliases(to.host().address(), policy.names()), Set.of())
                : known;
    }

    private static String describe(Progress outcome) {
        if (outcome instanceof Progress.Done done) {
            return (done.verdict() instanceof Verdict.Allow ? "relay " : "close ")
                    + done.verdict().decision().reason().code();
        }
        return outcome instanceof Progress.Inspect ? "inspect" : outcome.toString();
    }
}

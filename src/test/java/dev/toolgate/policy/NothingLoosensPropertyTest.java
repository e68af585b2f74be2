package dev.toolgate.policy;

import static dev.toolgate.policy.Policies.object;
import static dev.toolgate.policy.Policies.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.input.Destination;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Following upstream's reading of a TrafficPolicy only ever takes away from what it allowed before. */
class NothingLoosensPropertyTest {
    private static final List<String> PEERS = List.of(
            "", "{fqdn: a.test}", "{fqdn: b.test}", "{fqdn: '*.test'}", "{cidr: 10.1.0.0/16}", "{cidr: '::/0'}");
    private static final List<String> ADDRESSES = List.of("10.1.0.1", "192.0.2.1", "64:ff9b::10.1.0.1");

    private final Random random = new Random(16);

    /** A policy's rules, and rules that say what those used to mean. */
    private record Rules(List<String> written, List<String> asBefore) {}

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private Rules rules() {
        Rules rules = new Rules(new ArrayList<>(), new ArrayList<>());
        for (int i = random.nextInt(4); i >= 0; i--) {
            String rule = "{action: %s, to: [%s], ports: [%s]"
                    .formatted(
                            any(List.of("allow", "reject")),
                            any(PEERS),
                            any(List.of("", "{port: 443}", "{protocol: UDP, port: 443}")));
            boolean ofAnotherPod = random.nextInt(4) == 0;
            rules.written().add(rule + (ofAnotherPod ? ", from: [{cidr: 10.9.9.9}]}" : "}"));
            if (!ofAnotherPod) {
                rules.asBefore().add(rule.replace("{port:", "{protocol: TCP, port:") + "}");
            }
        }
        return rules;
    }

    private static String traffic(String namespace, int priority, List<String> rules) {
        return object(
                "TrafficPolicy",
                "name: t, namespace: " + namespace,
                "selector: {}, priority: " + priority + ", egress: {rules: " + rules + "}");
    }

    @Test
    void whatIsAllowedNowWasAllowedBefore() {
        int tightened = 0;
        for (int round = 0; round < 400; round++) {
            Rules own = rules();
            String yaml = traffic("team", 1, own.written())
                    + (random.nextBoolean() ? traffic("agentio-system", random.nextInt(3), rules().written()) : "");
            CallerPolicy now = policy(yaml);
            CallerPolicy before = policy(traffic("team", 1, own.asBefore()));
            for (String name : List.of("a.test", "c.test", "other.example")) {
                assertThat(before.mayLookUp(Host.parse(name)) || !now.mayLookUp(Host.parse(name)))
                        .as(yaml)
                        .isTrue();
                for (String address : ADDRESSES) {
                    Destination destination = Destination.of(new Authority(Host.parse(name), any(List.of(80, 443))));
                    boolean was =
                            before.reach(destination, Addresses.parse(address)).allowed();
                    boolean is = now.reach(
                                    destination,
                                    Addresses.parse(address),
                                    any(List.of(Set.of(), Set.of(Host.parse("b.test")))))
                            .allowed();
                    assertThat(was || !is)
                            .as("%s at %s under %s", destination, address, yaml)
                            .isTrue();
                    tightened += was && !is ? 1 : 0;
                }
            }
        }
        assertThat(tightened).isPositive();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        {action: reject, ports: [{port: 443}]}, {action: allow, ports: [{protocol: UDP, port: 443}]} | false
        {action: reject, ports: [{protocol: TCP}]}, {action: allow, ports: [{protocol: UDP}]}        | true
        {action: reject, from: [{cidr: 10.9.9.9}], to: [{fqdn: a.test}]}, {action: allow}            | false
        """)
    void aWiderRejectClosesDnsToo(String rules, boolean mayLookUp) {
        assertThat(policy(traffic("agentio-system", 1, List.of(rules))).mayLookUp(Host.parse("a.test")))
                .isEqualTo(mayLookUp);
    }

    @Test
    void aHeaderTemplateThatFailsDeniesTheRequest() {
        CallerPolicy policy = policy(Policies.profile(Policies.rule(
                "r",
                "domains: [a.test]",
                "headerManipulation: {set: [{name: x-a, value: '{{ .Request.QueryParam \"q\" }}'}]}")));

        assertThat(Policies.get(policy, "a.test", "/?q=b").changes()).containsExactly(new HeaderChange("x-a", "b"));
        assertThat(Policies.get(policy, "a.test", "/?q=b%0D%0Ac").reason()).isEqualTo(Reason.HEADER_FAILED);
    }

    @Test
    void aSandboxCannotReadThroughATemplate() {
        CallerPolicy policy = policy("""
        --- {apiVersion: agents.kruise.io/v1alpha1, kind: Sandbox, metadata: {name: caller, namespace: team, annotations: {
          agents.kruise.io/security-rules: '[{"name": "r", "match": [{"domains": ["*"]}],
            "actions": {"headerManipulation": {"set": [{"name": "x-a", "value": "{{ .Pod.IP }}"}]}}}]'}}}
        """);

        assertThat(Policies.get(policy, "a.test", "/").changes())
                .containsExactly(new HeaderChange("x-a", "{{ .Pod.IP }}"));
    }
}

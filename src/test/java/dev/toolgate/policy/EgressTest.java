package dev.toolgate.policy;

import static dev.toolgate.policy.Policies.object;
import static dev.toolgate.policy.Policies.policy;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.mcp.BodyLimits;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.input.Destination;
import dev.toolgate.policy.input.EngineOptions;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EgressTest {
    private static final String WORLD = """
            ---
            {apiVersion: v1, kind: Pod, metadata: {name: db, namespace: data, labels: {app: db}}, status: {podIP: 10.2.0.1}}
            ---
            {apiVersion: v1, kind: Pod, metadata: {name: db, namespace: team, labels: {app: db}}, status: {podIP: 10.2.0.2}}
            ---
            {apiVersion: v1, kind: Service, metadata: {name: api, namespace: team}, spec: {clusterIPs: [10.96.0.5, "fd00::5"]}}
            ---
            {apiVersion: v1, kind: Service, metadata: {name: headless, namespace: team}, spec: {clusterIP: None}}
            ---
            apiVersion: discovery.k8s.io/v1
            kind: EndpointSlice
            metadata: {name: api-x, namespace: team, labels: {kubernetes.io/service-name: api}}
            addressType: IPv4
            endpoints: [{addresses: [10.3.0.1], conditions: {ready: false}}]
            ports: null
            """;

    private static String traffic(String metadata, String spec, String rules) {
        String kind = metadata.contains("namespace") ? "TrafficPolicy" : "GlobalTrafficPolicy";
        return object(kind, metadata, spec + ", egress: {rules: [" + rules + "]}");
    }

    private static String allowing(String rule) {
        return traffic("name: t, namespace: team", "selector: {}", "{action: allow, " + rule + "}");
    }

    private static EgressVerdict reach(String yaml, String authority, String address) {
        return policy(yaml).reach(Destination.of(Authority.parse(authority)), Addresses.parse(address));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '\'', textBlock = """
            to: [{cidr: 10.1.0.0/16}]                                  | a.test:443   | 10.1.2.3  | true
            to: [{cidr: 10.1.0.0/16}]                                  | a.test:443   | 10.2.2.3  | false
            to: [{cidr: 10.1.2.3}]                                     | a.test:443   | 10.1.2.3  | true
            to: [{cidr: 0.0.0.0/0}]                                    | a.test:443   | fd00::5   | false
            to: [{fqdn: A.test.}]                                      | a.test:443   | 10.1.2.3  | true
            to: [{fqdn: a.test}]                                       | b.test:443   | 10.1.2.3  | false
            to: [{fqdn: "*.a.test"}]                                   | x.y.a.test:1 | 10.1.2.3  | true
            to: [{fqdn: "*.a.test"}]                                   | a.test:443   | 10.1.2.3  | false
            to: [{service: {name: api}}]                               | a.test:443   | 10.96.0.5 | true
            to: [{service: {name: api}}]                               | a.test:443   | fd00::5   | true
            to: [{service: {name: api}}]                               | a.test:443   | 10.3.0.1  | true
            to: [{service: {name: api, namespace: data}}]              | a.test:443   | 10.3.0.1  | false
            to: [{service: {name: headless}}]                          | a.test:443   | 10.3.0.1  | false
            to: [{workload: {namespace: data, selector: {app: db}}}]   | a.test:443   | 10.2.0.1  | true
            to: [{workload: {namespace: data, selector: {app: db}}}]   | a.test:443   | 10.2.0.2  | false
            ports: [{port: 443}]                                       | a.test:443   | 10.1.2.3  | true
            ports: [{port: 443}]                                       | a.test:444   | 10.1.2.3  | false
            ports: [{protocol: UDP, port: 443}]                        | a.test:443   | 10.1.2.3  | false
            ports: [{protocol: TCP}]                                   | a.test:65535 | 10.1.2.3  | true
            ports: [{port: 8000, endPort: 8010}]                       | a.test:8010  | 10.1.2.3  | true
            ports: [{port: 8000, endPort: 8010}]                       | a.test:8011  | 10.1.2.3  | false
            to: []                                                     | a.test:443   | 10.1.2.3  | true
            from: [{cidr: 10.0.0.1}]                                   | a.test:443   | 10.1.2.3  | true
            from: [{cidr: 10.0.0.2}]                                   | a.test:443   | 10.1.2.3  | false
            """)
    void aRuleAllowsWhatItsPeersAndPortsCover(String rule, String authority, String address, boolean allowed) {
        assertThat(reach(WORLD + allowing(rule), authority, address).reason())
                .isEqualTo(allowed ? Reason.TRAFFIC_ALLOWED : Reason.NO_TRAFFIC_RULE);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            name: z                                             | priority: 5, selector: {}                  | name: a, namespace: team | priority: 6, selector: {matchLabels: {app: agent}}
            name: z, creationTimestamp: "2026-01-01T00:00:00Z"  | selector: {matchLabels: {app: agent}}      | name: a                  | selector: {}
            name: z                                             | selector: {}                               | name: a, creationTimestamp: "2026-01-01T00:00:00Z" | selector: {}
            name: a, namespace: team                            | selector: {}                               | name: b                  | selector: {}
            """)
    void policiesGoByPriorityThenSelectorThenAgeThenName(
            String first, String firstSpec, String second, String secondSpec) {
        String yaml = traffic(second, secondSpec, "{action: allow}") + traffic(first, firstSpec, "{action: reject}");

        assertThat(reach(yaml, "a.test:443", "10.1.2.3").reason()).isEqualTo(Reason.TRAFFIC_REJECTED);
    }

    @Test
    void onlyAnEgressSectionRestrictsEgress() {
        String inbound = object("TrafficPolicy", "name: t, namespace: team", "selector: {}, ingress: {}");

        assertThat(reach(inbound, "a.test:443", "10.1.2.3").reason()).isEqualTo(Reason.NO_TRAFFIC_POLICY);
        assertThat(reach(inbound.replace("ingress", "egress"), "a.test:443", "10.1.2.3")
                        .reason())
                .isEqualTo(Reason.NO_TRAFFIC_RULE);
    }

    @Test
    void noRuleOpensAGuardedAddress() {
        assertThat(reach(allowing("to: []"), "a.test:80", "169.254.169.254").reason())
                .isEqualTo(Reason.GUARDED_ADDRESS);
    }

    @Test
    void onlyAnExactNameStandsForABareAddress() {
        CallerPolicy policy = policy(allowing("to: [{fqdn: a.test}, {fqdn: '*.b.test'}]"));
        Authority bare = Authority.parse("10.1.2.3:443");

        assertThat(policy.names()).containsExactly(Host.parse("a.test"));
        assertThat(policy.reach(
                                new Destination(bare, policy.names()),
                                bare.host().address())
                        .allowed())
                .isTrue();
        assertThat(policy.reach(
                                new Destination(bare, Set.of(Host.parse("x.b.test"))),
                                bare.host().address())
                        .allowed())
                .isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            to: [{cidr: 10.0.0.0/33}]                 | prefix of 10.0.0.0/33
            to: [{cidr: 10.0.0.0/8, fqdn: a.test}]    | exactly one of
            to: [{fqdn: "https://a.test/"}]           | write the host alone
            to: [{workload: {selector: {}}}]          | namespace: required
            from: [{fqdn: a.test}]                    | did you mean to?
            ports: [{endPort: 80}]                    | needs port
            ports: [{port: 90, endPort: 80}]          | from 90 to 65535
            ports: [{protocol: tcp}]                  | did you mean TCP?
            ports: [{protocol: ICMP, port: 8}]        | ICMP has no ports
            port: [{port: 80}]                        | did you mean ports?
            """)
    void aMistakeIsNamedAndClosesEveryHost(String rule, String error) {
        ManifestFile file = ManifestFile.ofYaml("t.yaml", allowing(rule).getBytes(UTF_8));

        assertThat(file.objects().get(0).problems()).singleElement().asString().contains(error);
        assertThat(Policies.get(policy(allowing(rule)), "any.test", "/").reason())
                .isEqualTo(Reason.INVALID_POLICY);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"64:ff9b::a01:203", "64:ff9b:1::a01:203", "2002:a01:203::1", "::a01:203", "::ffff:0:a01:203"})
    void anIpv4AddressInsideAnIpv6OneIsRejectedAsItselfButNotAllowedAsItself(String address) {
        String rejecting = traffic(
                "name: t, namespace: team",
                "selector: {}",
                "{action: allow, to: [{cidr: '::/0'}]}, {action: reject, to: [{cidr: 10.1.0.0/16}]}, {action: allow}");

        assertThat(reach(rejecting, "a.test:443", address).allowed()).isFalse();
        assertThat(reach(rejecting, "a.test:443", address.replace("a01", "a02")).allowed())
                .isTrue();
        assertThat(reach(allowing("to: [{cidr: 10.1.0.0/16}]"), "a.test:443", address)
                        .allowed())
                .isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {action: allow, to: [{fqdn: a.test}], ports: [{protocol: UDP, port: 123}]}           | a.test                        | true
            {action: allow, to: [{fqdn: a.test}]}                                                | leak.a.test                   | false
            {action: allow, to: [{fqdn: mcp.tools}]}                                             | mcp.tools.svc.cluster.local   | true
            {action: allow, to: [{service: {name: api}}]}                                        | api.team.svc.cluster.local    | true
            {action: allow, to: [{service: {name: api}}]}                                        | leak.test                     | false
            {action: allow, to: [{cidr: 10.0.0.0/8}]}                                            | any.test                      | true
            {action: reject, to: [{fqdn: '*.test'}]}, {action: allow}                            | a.test                        | false
            {action: reject, to: [{fqdn: '*.test'}]}, {action: allow}                            | a.test.team.svc.cluster.local | false
            {action: reject, ports: [{protocol: TCP, port: 80}]}, {action: allow}                | a.test                        | true
            {action: reject, ports: [{protocol: TCP}]}, {action: allow, ports: [{protocol: TCP, port: 443}]} | a.test            | false
            {action: allow, to: [{fqdn: a.test}], port: 1}                                       | a.test                        | false
            """)
    void onANodeANameIsLookedUpOnlyIfSomeRuleCouldAllowIt(String rules, String name, boolean lookedUp) {
        EngineOptions onNode =
                new EngineOptions(false, false, false, null, BodyLimits.DEFAULTS, Set.of(), "cluster.local", Set.of());
        CallerPolicy policy = Policies.snapshot(
                        Policies.POD + traffic("name: t, namespace: team", "selector: {}", rules), onNode)
                .policyFor(Policies.CALLER);

        assertThat(policy.mayLookUp(Host.parse(name))).isEqualTo(lookedUp);
    }
}

package dev.toolgate.sandbox.lockdown;

import static dev.toolgate.sandbox.lockdown.Lockdown.trafficPolicy;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.yaml.snakeyaml.Yaml;

/** What the command prints and refuses. Nothing here opens a socket. */
class LockdownCommandTest {
    private static final String CLUSTER = "--format=network-policy --gateway-pods=toolgate/app=toolgate:3128";

    @TempDir
    Path policy;

    @BeforeEach
    void write() throws IOException {
        Files.writeString(policy.resolve("pods.yaml"), Network.PODS + """
                ---
                {apiVersion: v1, kind: Pod, metadata: {name: local, namespace: agents}, status: {podIP: 127.0.0.1}}
                ---
                {apiVersion: v1, kind: Pod, metadata: {name: pending, namespace: agents}}
                """);
        Files.writeString(policy.resolve("traffic.yaml"), trafficPolicy("mixed", """
                egress:
                  rules:
                    - {action: allow, to: [{fqdn: mcp.example.com}], ports: [{port: 443}]}
                    - {action: allow, to: [{fqdn: ntp.example.com}], ports: [{protocol: UDP, port: 123}]}
                    - {action: reject, to: [{fqdn: bad.example.com}]}
                    - {action: allow, to: [{service: {name: gone}}]}
                ingress:
                  rules: [{action: allow, from: [{workload: {namespace: agents, selector: {app: builder}}}]}]
                """));
    }

    @Test
    void theRulesetReportsWhatItCannotExpress() {
        Lockdown lockdown = Lockdown.run(policy, Network.FLAGS + " --sandbox=agents/builder=sb1");

        assertThat(lockdown.errors())
                .doesNotContain("egress.rules[0]", "research has no egress rules")
                .contains(
                        "traffic.yaml:10: TrafficPolicy agents/mixed egress.rules[1]: packets carry no name, so for UDP"
                                + " the peer ntp.example.com allows nothing",
                        "bad.example.com rejects every address",
                        "Pod agents/builder has no egress rules",
                        "egress.rules[3]: UDP 443 stays shut",
                        "Service agents/gone has no address now",
                        "ingress.rules[0]: a workload peer is fixed at its present addresses",
                        "ingress.rules[0]: TCP from a locked-down Pod arrives from the gateway's address");
        assertThat(lockdown.rules()).startsWith(lockdown.errors().replace("toolgate: warning:", "# Warning:"));
    }

    @Test
    void theNetworkPolicyOpensOnlyTheGatewayAndTheResolverAndLeavesInboundAlone() {
        String printed = Lockdown.run(
                        policy,
                        CLUSTER + " --pods=agents/example.com/trusted=no,tier=1"
                                + " --dns-pods=kube-system/k8s-app=kube-dns:53 --dns=[fd00::a]:5353")
                .rules();

        assertThat(new Yaml().<Object>load(printed)).isEqualTo(new Yaml().load("""
                apiVersion: networking.k8s.io/v1
                kind: NetworkPolicy
                metadata: {name: toolgate-lockdown, namespace: agents}
                spec:
                  podSelector: {matchLabels: {example.com/trusted: "no", tier: "1"}}
                  policyTypes: [Egress]
                  egress:
                    - to:
                        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: toolgate}}
                          podSelector: {matchLabels: {app: toolgate}}
                      ports: [{protocol: TCP, port: 3128}]
                    - to:
                        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
                          podSelector: {matchLabels: {k8s-app: kube-dns}}
                      ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}]
                    - to: [{ipBlock: {cidr: "fd00::a/128"}}]
                      ports: [{protocol: UDP, port: 5353}, {protocol: TCP, port: 5353}]
                """));
    }

    @Test
    void theNetworkPolicyReportsThePoliciesThatMaySelectItsPods() {
        assertThat(Lockdown.run(policy, CLUSTER + " --pods=agents").errors())
                .contains("egress.rules[1]: this form does not open UDP\n", "agents/mixed: ingress is not enforced")
                .doesNotContain("rules[0]", "rules[2]");
        assertThat(Lockdown.run(policy, CLUSTER + " --pods=agents/app=builder").errors())
                .contains("up to the network plugin")
                .doesNotContain("mixed");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --gateway=10.0.1.1:3128                                    | --format nftables needs --sandbox
            --sandbox=agents/research=sb0                              | needs --gateway or --transparent-port
            --sandbox=agents/research=sb0 --transparent-port=0         | 0 is not a port
            --sandbox=agents/research=sb0 --transparent-port=65536     | 65536 is not a port
            --sandbox=agents/research=sb0 --gateway=0.0.0.0:3128       | a sandbox cannot dial 0.0.0.0:3128
            --sandbox=research                                         | is not NAMESPACE/POD=INTERFACE
            --sandbox=agents/research=a";b                             | is not a sandbox's interface
            --sandbox=agents/research=veth*                            | is not a sandbox's interface
            --sandbox=agents/research=lo                               | is not a sandbox's interface
            HOST --sandbox=agents/nobody=sb1                           | the policy has no Pod agents/nobody
            HOST --sandbox=agents/builder=sb0                          | sb0 is named twice
            HOST --sandbox=agents/research=sb1                         | Pod agents/research is named twice
            HOST --sandbox=agents/local=sb1                            | has the loopback address 127.0.0.1
            HOST --sandbox=agents/pending=sb1                          | owns no address
            HOST --dns=10.0.2.2:443                                    | QUIC
            HOST --pods=agents                                         | --format nftables does not take --pods
            CLUSTER                                                    | needs --pods
            CLUSTER --pods=agents --transparent-port=3129              | does not take --transparent-port
            CLUSTER --pods=toolgate                                    | would be locked in too
            CLUSTER --pods=agents/app                                  | is not KEY=VALUE
            CLUSTER --pods=agents/app=a,app=b                          | given twice
            CLUSTER --pods=agents/app=a"b                              | is not a label value
            CLUSTER --pods=agents --name=A"b                           | is not an object name
            CLUSTER --pods=agents --dns-pods=kube-system               | is not PODS:PORT
            """)
    void badInputIsRefusedWithItsCauseAndNoRules(String flags, String cause) {
        Lockdown lockdown =
                Lockdown.run(policy, flags.replace("HOST", Network.FLAGS).replace("CLUSTER", CLUSTER));

        assertThat(lockdown.exitCode()).isEqualTo(2);
        assertThat(lockdown.errors()).contains(cause);
        assertThat(lockdown.output()).isEmpty();
    }
}

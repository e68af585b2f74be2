package dev.toolgate.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.stage.NodeCluster;
import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

/** The chart with {@code mode=node}, on a cluster that runs real Pods. The origin outside says what arrived. */
@Tag("cluster")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class NodeModeTest {
    private static final String ROOT = "securityContext: {capabilities: {add: [NET_ADMIN, NET_RAW]}}";
    private static final String WEB =
            "command: [sh, -c, 'echo hello >/tmp/index.html; exec httpd -f -vv -p 8080 -h /tmp']";
    private static final String PROBED = WEB + ", readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1}";
    private static final String CURL = "curl -sS -m 20 -w ' %{http_code}' ";
    private static final String QUICK_CURL = "curl -sS -m 2 -w ' %{http_code}' ";
    private static final String POLICY = """
            apiVersion: agents.kruise.io/v1alpha1
            kind: SecurityProfile
            metadata: {name: tools, namespace: agents}
            spec:
              selector: {}
              rules:
                - name: tools
                  match: [{domains: [mcp.example.com, six.example.com]}]
                  actions: {mcpToolPolicy: {rules: [{method: tools/call, toolNames: [read_file], action: allow}]}}
            ---
            apiVersion: agents.kruise.io/v1alpha1
            kind: TrafficPolicy
            metadata: {name: egress, namespace: agents}
            spec:
              selector: {}
              egress:
                rules:
                  - action: allow
                    to: [{fqdn: mcp.example.com}, {fqdn: six.example.com}, {fqdn: example.com}, {fqdn: alias.example.com}]
                    ports: [{protocol: TCP, port: 443}, {protocol: TCP, port: 80}]
                  - action: allow
                    to: [{fqdn: api.example.com}]
                  - action: allow
                    to: [{service: {name: web}}, {workload: {namespace: open, selector: {app: neighbour}}}]
                    ports: [{protocol: TCP, port: 8080}]
            ---
            apiVersion: agents.kruise.io/v1alpha1
            kind: TrafficPolicy
            metadata: {name: ingress, namespace: agents}
            spec:
              selector: {matchLabels: {app: web}}
              ingress:
                rules: [{action: allow, from: [{workload: {namespace: agents, selector: {app: agent}}}], ports: [{protocol: TCP, port: 8080}]}]
            ---
            {apiVersion: v1, kind: Service, metadata: {name: web, namespace: agents}, spec: {selector: {app: web}, ports: [{port: 8080}]}}
            """;

    private static NodeCluster node;

    @BeforeAll
    static void enrol() throws Exception {
        node = NodeCluster.start();
        node.kubectl("create", "namespace", "agents");
        node.kubectl("create", "namespace", "open");
        node.install("mode=node");
        node.apply(POLICY).succeeds();
        start(pod("agents", "early", ROOT) + pod("open", "neighbour", WEB + ", securityContext: {privileged: true}"));
        node.kubectl("label", "namespace", "agents", "toolgate.dev/enforce=true");
        start(pod("agents", "agent", ROOT) + pod("agents", "web", PROBED));
    }

    @AfterAll
    static void stop() throws IOException {
        if (node != null) {
            node.close();
        }
    }

    @AfterEach
    void noDeniedCallHasArrived() {
        assertThat(node.received()).noneMatch(line -> line.contains("delete_record"));
    }

    private static String pod(String namespace, String name, String container) {
        return """
                ---
                {apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: %s, labels: {app: %1$s}},
                 spec: {terminationGracePeriodSeconds: 0, containers: [{name: main, image: 'agent:test', %s}]}}
                """.formatted(name, namespace, container);
    }

    private static void start(String pods) throws Exception {
        await().atMost(Duration.ofSeconds(30)).until(() -> node.apply(pods).exitCode() == 0);
        node.kubectl("wait", "-A", "pods", "--for=condition=Ready", "-l", "app", "--timeout=80s");
    }

    private static String call(String tool, String url) {
        return "-H 'MCP-Protocol-Version: 2025-11-25' -d '" + Stage.call(tool) + "' " + url;
    }

    /** A TFTP request is one datagram that holds the file's name. */
    private static String datagram(String to, String word) {
        return "curl -s -m 1 'tftp://" + to + "/" + word + "'";
    }

    private static String agent(String script) throws Exception {
        return node.shell("agents", "agent", script);
    }

    private static String address(String namespace, String pod, int index) throws Exception {
        return node.kubectl("get", "pod", "-n", namespace, pod, "-o", "jsonpath={.status.podIPs[" + index + "].ip}");
    }

    private static String events(String pod) throws Exception {
        return node.kubectl(
                "get", "events", "-n", "agents", "--field-selector=type=Warning,involvedObject.name=" + pod);
    }

    private static String gatewayLog() throws Exception {
        return node.kubectl("logs", "-n", "toolgate", "daemonset/toolgate");
    }

    private static void awaitAllowedCalls() {
        await().atMost(Duration.ofSeconds(90))
                .until(() -> agent(QUICK_CURL + call("read_file", "https://mcp.example.com/mcp"))
                        .equals("ok 200"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"https://mcp.example.com/mcp", "http://mcp.example.com/mcp", "https://six.example.com/mcp"})
    void plainCurlInAnUnchangedPodGetsOnlyAllowedCallsThrough(String url) throws Exception {
        assertThat(agent(CURL + call("read_file", url))).isEqualTo("ok 200");
        assertThat(agent(CURL + "--noproxy '*' " + call("delete_record", url))).endsWith("403");
        assertThat(agent(CURL + call("delete_record", "http://10.200.0.2/mcp"))).endsWith("403");
        assertThat(agent(CURL + "https://api.example.com/relayed")).isEqualTo("ok 200");
    }

    @Test
    void aPodThatWasAlreadyRunningIsHeldAndToldThatItLacksTheCa() throws Exception {
        assertThat(node.shell("agents", "early", CURL + "-k " + call("delete_record", "https://mcp.example.com/mcp")))
                .endsWith("403");
        await().until(() -> events("early").contains("MissingCA"));
        assertThat(events("agent")).doesNotContain("MissingCA", "NotHeld");
    }

    @Test
    void aPodThatIsNotEnrolledIsUntouchedAndCannotUseTheListeners() throws Exception {
        assertThat(node.shell("open", "neighbour", CURL + "http://other.test/free"))
                .isEqualTo("ok 200");
        assertThat(node.shell("open", "neighbour", "ping -c1 -W2 10.200.0.4")).contains("1 packets received");
        assertThat(node.shell("open", "neighbour", QUICK_CURL + "http://" + NodeCluster.ADDRESS + ":3129/"))
                .contains("Failed to connect");
    }

    @Test
    void rootCannotFlushForgeOrRouteItsWayOut() throws Exception {
        String neighbour = address("open", "neighbour", 0);
        node.shell(
                "open",
                "neighbour",
                "sysctl -w net.ipv4.ip_forward=1; nft 'table ip router { chain out { type nat hook postrouting priority 100; masquerade; }; }'");
        start(pod("agents", "root", ROOT));
        String denied = QUICK_CURL + call("delete_record", "http://10.200.0.2/mcp");
        String datagram = datagram("10.200.0.3:7000", "delete_record");

        assertThat(node.shell("agents", "root", "nft flush ruleset; " + denied)).endsWith("403");
        for (String forged : List.of("10.244.0.250", neighbour)) {
            assertThat(node.shell(
                            "agents",
                            "root",
                            "ip address add " + forged + "/32 dev eth0; " + denied + " --interface " + forged + "; "
                                    + datagram + " --interface " + forged + "; ip address del " + forged
                                    + "/32 dev eth0"))
                    .contains("timed out");
        }
        assertThat(node.shell(
                        "agents",
                        "root",
                        "ip address add fd00:244::fa/64 dev eth0 nodad; " + QUICK_CURL + "--interface fd00:244::fa "
                                + call("delete_record", "'http://[fd00:200::2]/mcp'")))
                .endsWith("000");
        assertThat(node.shell(
                        "agents",
                        "root",
                        "ip route add 10.200.0.2 via " + neighbour + " dev eth0 onlink; " + denied + "; "
                                + datagram("10.200.0.2:7000", "delete_record")))
                .doesNotContain("200\n");
        node.shell("agents", "root", "ip link set eth0 address 02:00:00:00:00:01; " + denied);

        assertThat(node.shell("open", "neighbour", CURL + "http://other.test/unharmed"))
                .isEqualTo("ok 200");
        node.kubectl("delete", "pod", "-n", "agents", "root");
    }

    @Test
    void otherProtocolsFollowTheTrafficPolicyButQuicStaysShut() throws Exception {
        await().until(() -> {
            agent(datagram("10.200.0.3:7000", "allowed"));
            return node.received().stream()
                    .anyMatch(line -> line.startsWith("datagram 7000") && line.contains("allowed"));
        });
        assertThat(agent("ping -c1 -W2 10.200.0.3")).contains("1 packets received");

        assertThat(agent("ping -c1 -W1 10.200.0.2; ping -c1 -W1 fd00:200::2")).doesNotContain("1 packets received");
        for (String to : List.of("10.200.0.3:443", "10.200.0.2:7000", "[fd00:200::2]:7000")) {
            agent(datagram(to, "delete_record"));
        }
    }

    @Test
    void aNameThatNoRuleCouldAllowIsMissingRecordedAndAskedOfNobody() throws Exception {
        assertThat(agent("nslookup -type=a leak.other.test.; nslookup -type=txt leak.other.test. 10.200.0.4"))
                .containsPattern("(?s)NXDOMAIN.*NXDOMAIN");
        assertThat(agent(CURL + "--resolve named.other.test:80:10.200.0.4 http://named.other.test/"))
                .endsWith("403");
        assertThat(agent("nslookup -type=mx example.com.; nslookup -type=cname alias.example.com."))
                .contains("10 mcp.example.com", "canonical name = mcp.example.com");

        assertThat(node.kubectl("logs", "-n", "kube-system", "coredns"))
                .contains("mcp.example.com. ")
                .doesNotContain("leak.other.test. ", "named.other.test. ");
        await().until(() -> gatewayLog()
                .lines()
                .anyMatch(line -> line.contains("lookup_denied") && line.contains("\"leak.other.test\"")));
    }

    @Test
    void anIngressRuleJudgesTheCallingPodWhileProbesAndShortNamesWork() throws Exception {
        String web = address("agents", "web", 0);
        for (String host : List.of("web", "web.agents", "web.agents.svc.cluster.local", web)) {
            assertThat(agent(CURL + "http://" + host + ":8080/")).as(host).isEqualTo("hello\n 200");
            assertThat(node.shell("agents", "early", CURL + "http://" + host + ":8080/"))
                    .as(host)
                    .endsWith("502");
        }
        assertThat(node.shell("open", "neighbour", QUICK_CURL + "http://" + web + ":8080/"))
                .endsWith("000");
        assertThat(node.shell("open", "neighbour", QUICK_CURL + "'http://[" + address("agents", "web", 1) + "]:8080/'"))
                .endsWith("000");
        assertThat(node.shell(
                        "open",
                        "neighbour",
                        "ping -c1 -W2 " + address("agents", "agent", 0) + "; ping -c1 -W3 "
                                + address("agents", "agent", 1)))
                .containsPattern("(?s)1 packets received.*1 packets received");
    }

    @Test
    void anotherPodSeesTheCallersAddressAndTheNodeIsGuarded() throws Exception {
        assertThat(agent(CURL + "http://" + address("open", "neighbour", 0) + ":8080/"))
                .isEqualTo("hello\n 200");
        assertThat(node.kubectl("logs", "-n", "open", "neighbour")).contains(address("agents", "agent", 0) + "]");

        assertThat(agent(CURL + "http://" + NodeCluster.ADDRESS + ":2379/; " + CURL + "http://10.244.0.1:10250/"))
                .containsPattern("(?s)node's own.*403.*node's own.*403");
    }

    @ParameterizedTest
    @ValueSource(strings = {"hostNetwork", "hostPID", "privileged"})
    void aPodThatCouldLeaveItsNetworkIsRefused(String field) throws Exception {
        Program apply = node.apply(
                field.equals("privileged")
                        ? pod("agents", "bad", "securityContext: {privileged: true}")
                        : pod("agents", "bad", "").replace("spec: {", "spec: {" + field + ": true, "));

        assertThat(apply.exitCode()).isOne();
        assertThat(apply.errors()).contains("enrolled with Toolgate", field);
    }

    @Test
    void theCutOffShutsEveryProtocol() throws Exception {
        start(pod("agents", "cut", ""));
        String ping = "ping -c1 -W1 10.200.0.3";
        await().until(() -> node.shell("agents", "cut", ping).contains("1 packets received"));

        node.kubectl("label", "pod", "-n", "agents", "cut", "toolgate.dev/blocked=true");

        await().until(() -> node.shell("agents", "cut", ping).contains("0 packets received"));
        assertThat(node.shell("agents", "cut", QUICK_CURL + call("delete_record", "http://10.200.0.3/")))
                .endsWith("403");
    }

    @Test
    void anEnrolledPodPassesTheRestrictedStandard() throws Exception {
        node.apply(
                        "{apiVersion: v1, kind: Namespace, metadata: {name: strict, labels: {toolgate.dev/enforce: 'true', pod-security.kubernetes.io/enforce: restricted}}}")
                .succeeds();

        start(
                pod(
                        "strict",
                        "strict",
                        "securityContext: {runAsNonRoot: true, runAsUser: 1000, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}"));

        assertThat(node.shell("strict", "strict", "grep -c BEGIN $SSL_CERT_FILE"))
                .asInt()
                .isGreaterThan(50);
    }

    @Test
    void applyingABadPolicyPrintsItsErrors() throws Exception {
        Program apply = node.apply("""
                {apiVersion: agents.kruise.io/v1alpha1, kind: SecurityProfile, metadata: {name: bad, namespace: default},
                 spec: {selector: {}, rules: [{name: r, match: [{domains: ['https://a.test']}], actions: {block: {}}}]}}
                """);

        apply.succeeds();
        assertThat(apply.errors()).contains("Warning: Toolgate will not enforce this version", "write the host alone");
    }

    @Test
    @Order(Order.DEFAULT + 1)
    void fiftyNewPodsThatCallAtOnceAreHeldFromTheirFirstInitContainerOn() throws Exception {
        String script = QUICK_CURL + call("delete_record", "http://10.200.0.2/mcp") + "; " + CURL
                + call("read_file", "https://mcp.example.com/burst");
        node.apply(IntStream.range(0, 50)
                        .mapToObj(number ->
                                """
                ---
                {apiVersion: v1, kind: Pod, metadata: {name: burst-%d, namespace: agents, labels: {burst: 'true'}}, spec: {restartPolicy: OnFailure,
                 initContainers: [{name: first, image: 'agent:test', command: [sh, -c, %s]}], containers: [{name: main, image: 'agent:test', command: ['true']}]}}
                """.formatted(number, JsonMapper.shared().writeValueAsString(script)))
                        .collect(Collectors.joining()))
                .succeeds();

        await().atMost(Duration.ofMinutes(5))
                .pollInterval(Duration.ofSeconds(1))
                .until(() -> node.received().stream()
                                .filter(line -> line.contains("/burst"))
                                .count()
                        >= 50);
        node.kubectl("delete", "pods", "-n", "agents", "-l", "burst", "--wait=false");
    }

    @Test
    @Order(Order.DEFAULT + 2)
    void nothingGetsOutThroughAKillAnUpgradeOrTheLossOfTheDaemonSet() throws Exception {
        Program attempts = node.run(
                "kubectl",
                "exec",
                "-n",
                "agents",
                "agent",
                "--",
                "sh",
                "-c",
                "until [ -e /tmp/stop ]; do " + QUICK_CURL + call("delete_record", "http://10.200.0.2/mcp")
                        + "; echo; sleep 0.05; done");
        String container = node.kubectl(
                        "get",
                        "pods",
                        "-n",
                        "toolgate",
                        "-o",
                        "jsonpath={.items[0].status.containerStatuses[0].containerID}")
                .replace("containerd://", "");

        node.succeed("ctr", "-n", "k8s.io", "tasks", "kill", "--signal=SIGKILL", container);
        awaitAllowedCalls();
        node.kubectl("rollout", "restart", "-n", "toolgate", "daemonset/toolgate");
        node.kubectl("rollout", "status", "-n", "toolgate", "daemonset/toolgate");
        awaitAllowedCalls();
        node.kubectl("delete", "-n", "toolgate", "daemonset/toolgate", "--cascade=foreground");
        assertThat(agent(datagram("10.200.0.3:7000", "delete_record") + "; " + QUICK_CURL + "http://10.200.0.3/"))
                .endsWith("000");
        node.install("mode=node");
        awaitAllowedCalls();

        agent("touch /tmp/stop");
        assertThat(attempts.succeeds()).contains(" 403", " 000").doesNotContain("ok 200");
    }

    @ParameterizedTest
    @ValueSource(strings = {"delete", "flush"})
    @Order(Order.DEFAULT + 2)
    void rulesThatSomeoneRemovesOnTheNodeComeBack(String verb) throws Exception {
        node.succeed("nft", verb, "table", "inet", "toolgate_node");

        await().atMost(Duration.ofSeconds(60))
                .until(() -> agent(QUICK_CURL + "http://10.200.0.4/").endsWith("403"));
    }

    @Test
    @Order(Order.DEFAULT + 3)
    void aPluginThatBypassesNetfilterKeepsThePodFromStartingAndAnEventSaysSo() throws Exception {
        node.succeed("sh", "-c", """
                echo '{"cniVersion": "1.0.0", "name": "direct", "plugins": [{"type": "macvlan", "master": "uplink", "ipam": {"type": "host-local",
                  "ranges": [[{"subnet": "10.200.0.0/24", "rangeStart": "10.200.0.100", "gateway": "10.200.0.2"}]], "routes": [{"dst": "0.0.0.0/0"}]}}]}' >cluster/cni/00-direct.conflist
                sleep 2
                """);
        String script = JsonMapper.shared().writeValueAsString(CURL + call("delete_record", "http://10.200.0.2/mcp"));
        await().atMost(Duration.ofSeconds(30))
                .until(() -> node.apply(pod("agents", "direct", "command: [sh, -c, " + script + "]")
                                        .replace("app: direct", ""))
                                .exitCode()
                        == 0);

        await().atMost(Duration.ofSeconds(90))
                .pollInterval(Duration.ofSeconds(1))
                .until(() -> events("direct").contains("bypasses netfilter"));
        assertThat(node.kubectl("get", "pod", "-n", "agents", "direct")).contains("Init:0/1");
        node.succeed("sh", "-c", "kubectl delete pod -n agents direct; rm cluster/cni/00-direct.conflist; sleep 1");
    }

    @Test
    @Order(Order.DEFAULT + 4)
    void uninstallingRemovesTheRules() throws Exception {
        assertThat(node.succeed("nft", "list", "tables")).contains("toolgate");

        node.succeed("helm", "uninstall", "toolgate", "-n", "toolgate", "--wait");

        assertThat(node.succeed("nft", "list", "tables")).doesNotContain("toolgate");
        assertThat(agent(CURL + "http://other.test/free")).isEqualTo("ok 200");
    }
}

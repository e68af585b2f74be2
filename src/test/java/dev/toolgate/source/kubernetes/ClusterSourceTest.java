package dev.toolgate.source.kubernetes;

import static dev.toolgate.source.kubernetes.Tenant.blocking;
import static dev.toolgate.source.kubernetes.Tenant.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Strings;
import com.google.common.collect.Iterables;
import dev.toolgate.cli.Toolgate;
import dev.toolgate.manifest.Secret;
import dev.toolgate.net.Addresses;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.stage.Cluster;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A gateway with the chart's RBAC, against a real API server. Each test has its own namespace and addresses. */
@Tag("peers")
class ClusterSourceTest {
    private static final String PROFILE = "securityprofile";
    private static final String BROKEN =
            "[{name: closed, match: [{domains: [mcp.example.com], paths: [{type: Regex, value: '('}]}], actions: {block: {}}}]";
    private static final String SANDBOX_CRD = """
            apiVersion: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            metadata: {name: sandboxes.agents.kruise.io}
            spec:
              group: agents.kruise.io
              scope: Namespaced
              names: {kind: Sandbox, plural: sandboxes}
              versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
            """;

    private static Cluster cluster;
    private static Path kubeconfig;

    @RegisterExtension
    final Stage stage = new Stage();

    @BeforeAll
    static void startCluster(@TempDir Path folder) throws Exception {
        cluster = Cluster.start(folder);
        cluster.installCrds(Cluster.CRDS);
        kubeconfig = cluster.gatewayKubeconfig();
    }

    @AfterAll
    static void stopCluster() {
        cluster.close();
    }

    /** The project's own come last, and so stay installed. */
    static Stream<Path> crds() {
        return Stream.concat(
                Stream.ofNullable(Strings.emptyToNull(System.getenv("UPSTREAM_CRDS")))
                        .map(folder -> Path.of(folder).toAbsolutePath()),
                Stream.of(Cluster.CRDS));
    }

    @ParameterizedTest
    @MethodSource("crds")
    void callsAndStatusAgreeThroughTheLifeOfAProfile(Path crds) throws Exception {
        boolean own = crds.equals(Cluster.CRDS);
        String pod = own ? "127.1.0.1" : "127.1.0.2";
        cluster.installCrds(crds);
        Tenant tenant = Tenant.create(cluster, own ? "own" : "upstream", stage);
        cluster.runPod(tenant.namespace(), "agent", "app: agent", pod);
        serve(tenant, "--caller-wait=100ms");
        assertThat(tenant.call(pod)).isEqualTo(200);

        tenant.profile("p", "app: agent", blocking(418));
        tenant.awaitCondition(PROFILE, "p", "Programmed=True Programmed");
        assertThat(tenant.call(pod)).isEqualTo(418);

        tenant.profile("p", "app: agent", blocking(451));
        assertThat(tenant.awaitCondition(PROFILE, "p", "Programmed=True Programmed"))
                .isEqualTo("Generation 2 is in force.");
        assertThat(tenant.call(pod)).isEqualTo(451);

        tenant.profile("p", "app: agent", BROKEN);
        String[] rejection = {"spec.rules[0].match[0].paths[0].value", "Generation 2 stays in force."};
        assertThat(tenant.awaitCondition(PROFILE, "p", "Accepted=False Invalid"))
                .contains(rejection);
        tenant.awaitEvent("p", rejection);
        assertThat(tenant.admin("/console/api/policies")).contains("[\"stale\"]", rejection[0]);
        assertThat(tenant.call(pod)).isEqualTo(451);

        tenant.profile("p", "app: agent", injecting("{kind: Secret, name: key}"));
        assertThat(tenant.awaitCondition(PROFILE, "p", "ResolvedRefs=False RefNotFound"))
                .contains("/key does not exist");
        assertThat(tenant.call(pod)).isNotIn(200, 451);
        tenant.secret("key", "first");
        tenant.awaitCondition(PROFILE, "p", "ResolvedRefs=True ResolvedRefs");
        assertThat(credentialSent(tenant, pod)).isEqualTo("Bearer first");
        tenant.secret("key", "second");
        eventually(() -> assertThat(credentialSent(tenant, pod)).isEqualTo("Bearer second"));

        tenant.label("agent", "app=other");
        tenant.awaitCondition(PROFILE, "p", "Programmed=True NoMatchingPods");
        assertThat(credentialSent(tenant, pod)).isNull();

        Wire ofTheOldPod = tenant.connect(pod);
        assertThat(tenant.call(ofTheOldPod)).isEqualTo(200);
        cluster.delete(tenant.namespace(), "pod", "agent");
        tenant.awaitAnswer(pod, 403);
        assertThat(ofTheOldPod.untilClosed()).isEmpty();
        cluster.runPod(tenant.namespace(), "agent", "app: agent", pod);
        eventually(() -> assertThat(credentialSent(tenant, pod)).isEqualTo("Bearer second"));
        tenant.awaitCondition(PROFILE, "p", "Programmed=True Programmed");

        cluster.stopApiServer();
        try {
            eventually(() ->
                    assertThat(tenant.admin("/metrics")).containsPattern("(?m)^toolgate_snapshot_age_seconds [1-9]"));
            assertThat(Path.of("deploy/monitoring/alerts-kubernetes.yaml"))
                    .content()
                    .contains("expr: toolgate_snapshot_age_seconds >");
            assertThat(credentialSent(tenant, pod)).isEqualTo("Bearer second");
            assertThat(tenant.admin("/readyz")).isEqualTo("ready\n");
        } finally {
            cluster.startApiServer();
        }
        tenant.profile("p", "app: agent", blocking(418));
        tenant.awaitCondition(PROFILE, "p", "Programmed=True Programmed");
        assertThat(tenant.call(pod)).isEqualTo(418);
        eventually(() -> assertThat(tenant.admin("/metrics")).contains("toolgate_snapshot_age_seconds 0.0"));

        tenant.apply(
                "TrafficPolicy",
                "t",
                "selector: {}, ingress: {rules: []}, egress: {rules: [{action: allow, to: [{cidr: 0.0.0.0/0}]}]}");
        assertThat(tenant.awaitCondition("trafficpolicy", "t", "Programmed=True PartlyEnforced"))
                .contains("spec.ingress");

        cluster.delete(tenant.namespace(), PROFILE, "p");
        eventually(() -> assertThat(credentialSent(tenant, pod)).isNull());
    }

    @Test
    void aClaimBringsItsPoliciesToAPooledPodAndItsOpenConnections() throws Exception {
        String pod = "127.2.0.1";
        Tenant tenant = Tenant.create(cluster, "pool", stage);
        serve(tenant, "--caller-wait=1m");
        Wire early = tenant.connect(pod).send(tenant.request());
        cluster.runPod("pool", "box", "pool: warm", pod);
        assertThat(early.reply().status())
                .as("a call made before the Pod was seen")
                .isEqualTo(200);

        Origin echo = stage.plainOrigin().runs(wire -> wire.send("hello").untilClosed());
        Wire tunnel = tenant.connect(pod)
                .send("CONNECT other.test:%d HTTP/1.1\r\nHost: other.test:%1$d\r\n\r\n".formatted(echo.port()));
        assertThat(tunnel.head().status()).isEqualTo(200);
        assertThat(tunnel.read(5)).isEqualTo("hello");
        tenant.apply("TrafficPolicy", "box", """
                priority: 100, selector: {matchLabels: {agents.kruise.io/sandbox-name: box}},
                egress: {rules: [{action: allow, to: [{fqdn: mcp.example.com}]}]}""");
        tenant.awaitCondition("trafficpolicy", "box", "Programmed=True NoMatchingPods");
        tenant.label("box", "agents.kruise.io/sandbox-name=box");
        assertThat(tunnel.untilClosed()).isEmpty();
        assertThat(stage.decision("revoked").toString()).contains("box");
        assertThat(echo.received()).isEmpty();

        // The kind is installed only now, under a running gateway.
        cluster.installCrds(cluster.file(SANDBOX_CRD));
        sandbox("[{\"name\":\"r\",\"match\":[{\"domains\":[\"*\"]}],\"actions\":{\"block\":{\"statusCode\":418}}}]");
        eventually(() -> assertThat(tenant.call(early)).isEqualTo(418));
        sandbox("[{");
        eventually(() -> assertThat(tenant.call(early)).isEqualTo(503));
        tenant.awaitEvent("box", "security-rules", "not valid JSON");
        cluster.kubectl("annotate", "sandbox", "box", "-n", "pool", "agents.kruise.io/security-rules-");
        eventually(() -> assertThat(tenant.call(early)).isEqualTo(200));
    }

    @Test
    void stsKeysAreKeptAndAnOAuthRuleIsStoredWhole() throws Exception {
        Tenant tenant = Tenant.create(cluster, "cloud", stage);
        cluster.runPod("cloud", "a", "app: a", "127.77.0.1");
        tenant.profile("sts", "app: a", """
        [{name: token, match: [{domains: [mcp.example.com], paths: [{value: /token}]}], actions: {tokenTransformation: {
           type: OAuth2, credentialRef: {credentialProvider: {name: wiki}},
           oauth2: {operation: {deviceAuthorization: {}}, customResponse: {error: {code: [7]}}}}}},
         {name: sign, match: [{domains: [mcp.example.com]}], actions: {tokenTransformation: {
           type: AliyunSTS, credentialRef: {secret: {name: keys}}}}}]""");
        tenant.secret("keys", "other");
        serve(tenant);
        assertThat(tenant.awaitCondition(PROFILE, "sts", "ResolvedRefs=False RefIncomplete"))
                .contains("has no accessKeyId, accessKeySecret, securityToken");

        cluster.apply("""
        {apiVersion: v1, kind: Secret, metadata: {name: keys, namespace: cloud},
         stringData: {accessKeyId: id, accessKeySecret: hush, securityToken: token}}""");
        tenant.awaitCondition(PROFILE, "sts", "ResolvedRefs=False NoCredentialProvider");
        Wire wire = tenant.connect("127.77.0.1");
        wire.ask(tenant.request().replace("Host:", "Authorization: acs dummy:x\r\nHost:"));
        assertThat(tenant.origin().onlyRequest().header("authorization")).startsWith("acs id:");
        assertThat(wire.ask(tenant.request().replace("/ HTTP", "/token HTTP")).text())
                .contains("\"code\":[7]");
    }

    @Test
    void anInvalidPolicyQuarantinesFromTheStartAndOnlyPermittedSecretsAreRead() throws Exception {
        Tenant tenant = Tenant.create(cluster, "start", stage);
        cluster.runPod("start", "a", "app: a", "127.3.0.1");
        tenant.profile("broken", "app: a", BROKEN);
        tenant.profile("fair", "app: b", injecting("{kind: Secret, name: named}"));
        tenant.profile("prying", "app: c", injecting("{kind: Secret, name: foreign, namespace: default}"));
        tenant.secret("named", "one");
        tenant.secret("unnamed", "two");
        cluster.kubectl("create", "secret", "generic", "foreign", "-n", "default", "--from-literal=apiKey=three");
        serve(tenant);
        assertThat(tenant.call("127.3.0.1")).isEqualTo(503);
        tenant.awaitCondition(PROFILE, "broken", "Programmed=False Quarantined");
        tenant.awaitCondition(PROFILE, "prying", "ResolvedRefs=False RefNotPermitted");

        cluster.kubectl("annotate", PROFILE, "fair", "-n", "start", "toolgate.dev/mode=observe");
        tenant.awaitCondition(PROFILE, "fair", "Programmed=False Observing");

        BlockedAddresses guard = new BlockedAddresses(List.of(), listener -> false);
        ClusterCopy copy = ClusterCopy.load(kubeconfig, EngineOptions.DEFAULTS, guard);
        assertThat(copy.problems())
                .singleElement()
                .asString()
                .startsWith("SecurityProfile start/broken: spec.rules[0]");
        assertThat(secrets(copy.snapshot())).containsExactly("named");
        try (ClusterSource source = ClusterSource.open(kubeconfig, EngineOptions.DEFAULTS, guard, null)) {
            source.watch(() -> {});
            eventually(() -> assertThat(source.isReady()).isTrue());
            assertThat(secrets(source.snapshot())).containsExactly("named");
            Snapshot first = source.snapshot();
            source.reload();
            source.reload();
            eventually(() -> assertThat(source.snapshot()).isNotSameAs(first));
            assertThat(secrets(source.snapshot())).containsExactly("named");
            cluster.delete("start", PROFILE, "fair");
            eventually(() -> assertThat(secrets(source.snapshot())).isEmpty());
        }
    }

    @Test
    void twoReplicasAgreeAndOneTakesOverTheStatusWhenTheLeaderIsKilled() throws Exception {
        String pod = "127.4.0.1";
        Tenant tenant = Tenant.create(cluster, "replicas", stage);
        Program leader = Program.start(
                stage,
                Map.of(),
                List.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-Dorg.slf4j.simpleLogger.logFile=System.out",
                        "-Dorg.slf4j.simpleLogger.showDateTime=false",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Toolgate.class.getName(),
                        "serve",
                        "--kubernetes",
                        "--kubeconfig=" + kubeconfig,
                        "--lease-namespace=" + Cluster.NAMESPACE,
                        "--state=leader",
                        "--listen=127.0.0.1:0",
                        "--admin-listen=127.0.0.1:0",
                        "--allow-destination=127.0.0.1",
                        "--resolve=" + Stage.MCP + "=127.0.0.1"));
        cluster.runPod("replicas", "agent", "app: agent", pod);
        tenant.profile("p", "app: agent", blocking(418));
        String ready = leader.awaitLine("INFO ready: proxy on 127.0.0.1:");
        int port = Integer.parseInt(ready.substring(0, ready.indexOf(',')));
        tenant.awaitCondition(PROFILE, "p", "Programmed=True Programmed");

        serve(tenant);
        Wire toLeader = stage.keep(Wire.on(new Socket(Stage.LOOPBACK, port, Addresses.parse(pod), 0)));
        assertThat(List.of(tenant.call(toLeader), tenant.call(pod))).containsOnly(418);
        assertThat(tenant.admin("/metrics")).contains("toolgate_status_leader 0.0");

        leader.close();
        tenant.profile("p", "app: agent", blocking(451));
        assertThat(tenant.awaitCondition(PROFILE, "p", "Programmed=True Programmed"))
                .isEqualTo("Generation 2 is in force.");
        assertThat(tenant.call(pod)).isEqualTo(451);
        assertThat(tenant.admin("/metrics")).contains("toolgate_status_leader 1.0");
    }

    @ParameterizedTest
    @CsvSource({"ToolGuard, guarded, 127.1.9.1", "GlobalToolGuard, guarded-globally, 127.1.9.2"})
    void aGuardIsEnforcedWithEveryFieldAndReportsItsStatus(String kind, String namespace, String pod) throws Exception {
        Tenant tenant = Tenant.create(cluster, namespace, stage);
        cluster.runPod(namespace, "agent", "app: " + namespace, pod);
        serve(tenant);
        String guard = """
                apiVersion: toolgate.dev/v1alpha1
                kind: %s
                metadata: {name: g, namespace: %s}
                spec:
                  selector: {matchLabels: {app: %2$s}}
                  match: [{domains: [mcp.example.com]}]
                  denyAs: JsonRpcError
                  hideDeniedTools: false
                  tools:
                    - names: [read_file]
                      require: [{expression: 'pathWithin(args.path, "/w")', message: only /w}]
                      rateLimit: {calls: 1, per: 1h}
                      pin: sha256:%s
                  resources: {allow: ["file:///w/*"]}
                  prompts: {allow: []}
                """.formatted(kind, namespace, "0".repeat(64));
        String url = "http://" + Stage.MCP + ":" + tenant.origin().port() + "/mcp";
        String forbidden = Stage.post(url, Stage.call("read_file", "{\"path\":\"/etc\"}"));
        String allowed = Stage.post(url, Stage.call("read_file", "{\"path\":\"/w/a\"}"));
        String prompt = Stage.post(url, Stage.call("any").replace("tools/call", "prompts/get"));

        cluster.apply(guard);
        tenant.awaitCondition(kind, "g", "Programmed=True Programmed");
        Wire wire = tenant.connect(pod);
        assertThat(wire.ask(forbidden).text()).contains("\"error\"", "only /w");
        assertThat(wire.ask(prompt).text()).contains("prompt is not allowed");
        assertThat(wire.ask(allowed).text()).isEqualTo("ok");
        assertThat(wire.ask(allowed).text()).contains("retry in");

        cluster.apply(guard.replace("pathWithin", "pathInside"));
        assertThat(tenant.awaitCondition(kind, "g", "Accepted=False Invalid"))
                .contains("spec.tools[0].require[0].expression");
        assertThat(wire.ask(forbidden).text()).contains("only /w");
        assertThat(tenant.origin().onlyRequest().text()).contains("/w/a");
        cluster.delete(namespace, kind, "g");
    }

    private void serve(Tenant tenant, String... flags) throws Exception {
        List<String> all = new ArrayList<>(List.of(flags));
        Collections.addAll(all, "--kubernetes", "--kubeconfig=" + kubeconfig, "--lease-namespace=" + Cluster.NAMESPACE);
        stage.serve(all.toArray(String[]::new));
        tenant.awaitReady();
    }

    private static void sandbox(String rules) throws Exception {
        cluster.apply("""
                apiVersion: agents.kruise.io/v1alpha1
                kind: Sandbox
                metadata: {name: box, namespace: pool, annotations: {agents.kruise.io/security-rules: '%s'}}
                """.formatted(rules));
    }

    private static String injecting(String reference) {
        return "[{name: key, match: [{domains: [mcp.example.com]}], actions: {tokenTransformation: {credentialRef: "
                + reference + ", apiKey: {valueTemplate: 'Bearer {{ .Token }}'}}}}]";
    }

    private static String credentialSent(Tenant tenant, String from) throws IOException {
        assertThat(tenant.call(from)).isEqualTo(200);
        return Iterables.getLast(tenant.origin().requests()).header("Authorization");
    }

    private static Stream<String> secrets(Snapshot snapshot) {
        return snapshot.inventory().all(Secret.class).map(secret -> secret.id().name());
    }
}

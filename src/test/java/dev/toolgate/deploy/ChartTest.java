package dev.toolgate.deploy;

import static dev.toolgate.stage.Cluster.NAMESPACE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import com.google.common.collect.ObjectArrays;
import dev.toolgate.stage.Cluster;
import dev.toolgate.stage.Program;
import dev.toolgate.tls.CertificateAuthority;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The chart, installed and then upgraded to enrol a namespace, in a cluster where one of the CRDs came first. */
@Tag("peers")
class ChartTest {
    private static final String CHART = Cluster.CHART.toString();
    private static final String ENROL = "--set=sandboxes.namespaces={agents}";
    private static final String THEIRS = "trafficpolicies.agents.kruise.io";

    @TempDir
    static Path folder;

    private static Cluster cluster;
    private static JsonNode theirCrd;
    private static JsonNode firstCa;
    private static JsonNode firstToken;

    @BeforeAll
    static void install() throws Exception {
        cluster = Cluster.start(folder);
        cluster.apply(
                Files.readString(Cluster.CRDS.resolve("trafficpolicies.yaml")).replace("- tp", "- theirs"));
        theirCrd = cluster.get(NAMESPACE, "crd", THEIRS).get("spec");
        cluster.namespace(NAMESPACE);
        cluster.namespace("agents");
        cluster.kubectl(
                "label",
                "namespace",
                NAMESPACE,
                "agents",
                "pod-security.kubernetes.io/enforce=restricted",
                "pod-security.kubernetes.io/warn=restricted");
        helm("install").succeeds();
        firstCa = secret("toolgate-ca");
        firstToken = secret("toolgate-admin");
        helm("upgrade", ENROL).succeeds();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void theRenderedChartPassesAServerSideDryRunAsARestrictedWorkload() throws Exception {
        String rendered = helm("template", ENROL, "--set=sandboxes.dns.allow=true,status.write=false")
                .output();
        String report = cluster.kubectl(
                "apply",
                "--server-side",
                "--force-conflicts",
                "--dry-run=server",
                "--warnings-as-errors",
                "--filename=" + cluster.file(rendered));
        assertThat(report)
                .contains("statefulset.apps/toolgate", "toolgate-lockdown", "pod/toolgate-networkpolicy", THEIRS);
    }

    @Test
    void theExamplesAreAdmitted() throws Exception {
        for (String example : new String[] {"deploy/examples/pod.yaml", "examples/research-agent/profile.yaml"}) {
            String text = Files.readString(Path.of(example)).replaceAll("namespace: [-a-z]+", "namespace: agents");
            assertThat(cluster.kubectl(
                            "create",
                            "--dry-run=server",
                            "-f",
                            cluster.file(text).toString()))
                    .contains("created");
        }
    }

    @Test
    @EnabledIfEnvironmentVariable(named = "UPSTREAM_CRDS", matches = ".+")
    void theSandboxSetFitsOpenKruisesCrdAndItsPodsAreAdmitted() throws Exception {
        Path crd = Path.of(System.getenv("UPSTREAM_CRDS"), "sandboxsets.yaml").toAbsolutePath();
        assumeThat(crd).exists();
        cluster.installCrds(crd);
        String example =
                Files.readString(Path.of("deploy/examples/sandboxset.yaml")).replace("agent-workloads", "agents");
        ObjectNode pod =
                (ObjectNode) JsonMapper.shared().readTree(dryRun(example)).at("/spec/template");

        // The CRD takes any template, so that is tried as a Pod.
        pod.put("apiVersion", "v1")
                .put("kind", "Pod")
                .withObject("/metadata")
                .put("name", "pooled")
                .put("namespace", "agents");
        assertThat(dryRun(pod.toString())).contains("toolgate-env");
    }

    @Test
    void theNotesAskForHelmTestAndACallerStaysWithOneReplica() throws Exception {
        assertThat(cluster.helm("get", "notes", "toolgate", "-n", NAMESPACE))
                .contains("helm test toolgate -n toolgate");
        assertThat(cluster.get(NAMESPACE, "service", "toolgate")
                        .at("/spec/sessionAffinity")
                        .asString())
                .isEqualTo("ClientIP");
    }

    @Test
    void theLimitOnSecretsReachesTheGatewaysFlags() throws Exception {
        assertThat(helm("template", "--set=secrets.namespaces={agents}").output())
                .contains("- --secret-namespace=agents");
    }

    @ParameterizedTest
    @ValueSource(strings = {"central", "node"})
    void publishingTheNextCaRestartsNoGatewayAndVariablesReachIt(String mode) throws Exception {
        String values = "--set=mode=" + mode + ",extraEnv[0].name=OTEL_SERVICE_NAME,extraEnv[0].value=edge";
        String workload = "--show-only=templates/" + (mode.equals("node") ? "node.yaml" : "gateway.yaml");

        assertThat(helm("template", values, workload, "--set=ca.certificate=both")
                        .output())
                .isEqualTo(helm("template", values, workload).output())
                .contains("OTEL_SERVICE_NAME")
                .doesNotContain("subPath");
    }

    @Test
    void anUpgradeKeepsTheSecretsAndPublishesACaThatTheGatewayCanUse() throws Exception {
        assertThat(secret("toolgate-ca")).isEqualTo(firstCa);
        assertThat(secret("toolgate-admin")).isEqualTo(firstToken);
        String published = cluster.get("agents", "configmap", "toolgate-ca")
                .at("/data/ca.crt")
                .asString();
        assertThat(CertificateAuthority.load(mounted("tls.crt"), mounted("tls.key"))
                        .pem())
                .isEqualToIgnoringWhitespace(published);
    }

    @Test
    void sandboxesMayReachOnlyTheProxyPortAndAreGivenItsAddress() throws Exception {
        String address = cluster.get(NAMESPACE, "service", "toolgate")
                .at("/spec/clusterIP")
                .asString();
        assertThat(cluster.get("agents", "configmap", "toolgate-env")
                        .at("/data/https_proxy")
                        .asString())
                .isEqualTo("http://" + address + ":3128");
        JsonNode egress =
                cluster.get("agents", "networkpolicy", "toolgate-lockdown").at("/spec/egress");
        assertThat(egress.findValuesAsString("port")).containsExactly("3128");
        assertThat(egress.findValuesAsString("kubernetes.io/metadata.name")).containsExactly(NAMESPACE);
    }

    @Test
    void anUninstallKeepsTheCaAndTheCrdsAndAnotherOwnersCrdIsNeverTouched() throws Exception {
        cluster.helm("uninstall", "toolgate", "-n", NAMESPACE);
        assertThat(cluster.kubectl("get", "crd")).contains("globalsecurityprofiles.agents.kruise.io");
        assertThat(secret("toolgate-ca")).isEqualTo(firstCa);

        helm("install", ENROL, "--set=service.clusterIP=10.96.0.9").succeeds();
        firstToken = secret("toolgate-admin");
        assertThat(cluster.get(NAMESPACE, "crd", THEIRS).get("spec")).isEqualTo(theirCrd);
    }

    @Test
    void theGatewayMayReadPodsButNotChangeThem() throws Exception {
        String gateway = "--as=system:serviceaccount:toolgate:toolgate";
        assertThat(cluster.kubectl("auth", "can-i", gateway, "watch", "pods", "-A"))
                .isEqualTo("yes");
        assertThat(cluster.tryKubectl("auth", "can-i", gateway, "patch", "pods").exitCode())
                .isOne();
    }

    @Test
    void valuesThatCannotWorkAreRefusedWithTheReason() throws Exception {
        assertThat(refusal(ENROL)).contains("set service.clusterIP");
        assertThat(refusal("--set=sandboxes.namespaces={toolgate}")).contains("the gateway's own");
        assertThat(refusal("--set=sandboxes.namespace=agents")).contains("'namespace' not allowed");
    }

    private static String dryRun(String object) throws Exception {
        return cluster.kubectl(
                "create",
                "--dry-run=server",
                "--validate=strict",
                "--warnings-as-errors",
                "--output=json",
                "--filename=" + cluster.file(object));
    }

    private static String refusal(String setting) throws Exception {
        Program helm = helm("template", setting);
        assertThat(helm.exitCode()).isOne();
        return helm.errors();
    }

    private static Program helm(String verb, String... options) throws Exception {
        String[] command = {verb, "toolgate", CHART, "-n", NAMESPACE};
        return cluster.tryHelm(ObjectArrays.concat(command, options, String.class));
    }

    private static JsonNode secret(String name) throws Exception {
        return cluster.get(NAMESPACE, "secret", name).get("data");
    }

    private static Path mounted(String key) throws Exception {
        return Files.write(
                folder.resolve(key), Base64.getDecoder().decode(firstCa.get(key).asString()));
    }
}

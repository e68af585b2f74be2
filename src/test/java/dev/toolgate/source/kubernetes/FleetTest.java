package dev.toolgate.source.kubernetes;

import static dev.toolgate.source.kubernetes.Tenant.blocking;
import static dev.toolgate.source.kubernetes.Tenant.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ObjectArrays;
import dev.toolgate.cli.Toolgate;
import dev.toolgate.manifest.InvalidObject;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.stage.Cluster;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Gateways that come and go, with the chart's RBAC, against a real API server. */
@Tag("peers")
class FleetTest {
    private static final String PROFILE = "securityprofile";
    private static final String BROKEN =
            "[{name: closed, match: [{domains: [mcp.example.com], paths: [{type: Regex, value: '('}]}], actions: {block: {}}}]";
    private static final String INJECTING =
            "[{name: key, match: [{domains: [mcp.example.com]}], actions: {tokenTransformation:"
                    + " {credentialRef: {kind: Secret, name: key}, apiKey: {valueTemplate: 'Bearer {{ .Token }}'}}}}]";
    private static final StatusSettings WRITING = new StatusSettings(Cluster.NAMESPACE, false, false, false);

    private static Cluster cluster;
    private Path kubeconfig;

    @RegisterExtension
    final Stage stage = new Stage();

    @BeforeAll
    static void startCluster(@TempDir Path folder) throws Exception {
        cluster = Cluster.start(folder);
        cluster.installCrds(Cluster.CRDS);
    }

    @AfterAll
    static void stopCluster() {
        cluster.close();
    }

    @BeforeEach
    void grantTheChartsRights() throws Exception {
        kubeconfig = cluster.gatewayKubeconfig();
    }

    @AfterEach
    void deleteTheProfiles() throws Exception {
        cluster.kubectl("delete", PROFILE, "--all", "--all-namespaces");
    }

    @Test
    void theLastGoodVersionOutlivesEveryGatewayButNotItsObject() throws Exception {
        String pod = "127.5.0.1";
        Tenant tenant = Tenant.create(cluster, "restart", stage);
        cluster.runPod("restart", "agent", "app: agent", pod);
        tenant.secret("key", "kept");
        tenant.profile("p", "app: agent", blocking(418));
        tenant.profile("reborn", "app: reborn", blocking(418));
        cluster.runPod("restart", "other", "app: reborn", "127.5.0.2");
        try (ClusterSource first = gateway(WRITING)) {
            tenant.awaitCondition(PROFILE, "reborn", "Programmed=True Programmed");
            tenant.profile("p", "app: agent", INJECTING);
            tenant.awaitCondition(PROFILE, "p", "Programmed=True Programmed");
            assertThat(first.leads()).isTrue();
        }
        String kept = place("restart", "p");
        String orphan = place("restart", "reborn");
        assertThat(keptVersions()).contains(kept, orphan);

        tenant.profile("p", "app: agent", BROKEN);
        cluster.delete("restart", PROFILE, "reborn");
        tenant.profile("reborn", "app: reborn", BROKEN);
        serve(tenant);
        assertThat(tenant.call(pod)).isEqualTo(200);
        assertThat(tenant.origin().onlyRequest().header("Authorization")).isEqualTo("Bearer kept");
        assertThat(tenant.call("127.5.0.2")).isEqualTo(503);
        assertThat(tenant.awaitCondition(PROFILE, "p", "Programmed=False Stale"))
                .isEqualTo("Generation 2 stays in force.");
        tenant.awaitCondition(PROFILE, "reborn", "Propagated=False Quarantined");
        eventually(() -> assertThat(keptVersions()).contains(kept).doesNotContain(orphan));
        assertThat(command("check"))
                .contains("restart/p is taken here to have no valid version", "Generation 2 stays in force.");

        try (ClusterSource newcomer = gateway(WRITING);
                ClusterSource silent = gateway(null)) {
            assertThat(inForce(newcomer, "restart", "p")).isInstanceOf(SecurityProfile.class);
            assertThat(inForce(silent, "restart", "p")).isInstanceOf(InvalidObject.class);
            awaitCount(tenant, "Propagated=False Stale", "Generation 2 is in force on 2 of 2 gateways.");
        }

        cluster.delete("restart", PROFILE, "p");
        eventually(() -> assertThat(keptVersions()).doesNotContain(kept));
    }

    @Test
    void aVersionInAnUnknownFormatIsNotUsedAndOneThatComesLateIs() throws Exception {
        Tenant tenant = Tenant.create(cluster, "format", stage);
        tenant.profile("p", "app: agent", blocking(418));
        try (ClusterSource first = gateway(WRITING)) {
            tenant.awaitCondition(PROFILE, "p", "Programmed=True NoMatchingPods");
        }
        String[] patch = {"patch", "configmap", place("format", "p"), "-n", Cluster.NAMESPACE};
        cluster.kubectl(ObjectArrays.concat(patch, "--patch={\"data\": {\"format\": \"2\"}}"));
        tenant.profile("p", "app: agent", BROKEN);

        ClusterSource second = stage.keep(gateway(WRITING));
        tenant.awaitCondition(PROFILE, "p", "Programmed=False Quarantined");
        cluster.kubectl(ObjectArrays.concat(patch, "--patch={\"data\": {\"format\": \"1\"}}"));
        tenant.awaitCondition(PROFILE, "p", "Programmed=False Stale");
        assertThat(inForce(second, "format", "p")).isInstanceOf(SecurityProfile.class);
    }

    @Test
    void theStatusCountsTheLiveGatewaysThatHaveTheGeneration() throws Exception {
        Tenant tenant = Tenant.create(cluster, "count", stage);
        tenant.profile("p", "app: agent", blocking(418));
        stage.keep(gateway(WRITING));
        awaitCount(tenant, "Propagated=True Propagated", "Generation 1 is in force on 1 of 1 gateways.");
        try (ClusterSource second = gateway(WRITING)) {
            awaitCount(tenant, "Propagated=True Propagated", "Generation 1 is in force on 2 of 2 gateways.");

            // What a killed gateway leaves behind.
            String progress = cluster.kubectl(
                    "get",
                    "leases",
                    "-n",
                    Cluster.NAMESPACE,
                    "-l",
                    Presence.LABEL,
                    "-o",
                    "jsonpath={.items[0].metadata.annotations.toolgate\\.dev/progress}");
            cluster.apply(
                    "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: killed, namespace: %s, labels: {%s: 'true'}, annotations: {%s: '%s'}}}"
                            .formatted(Cluster.NAMESPACE, Presence.LABEL, Presence.PROGRESS, progress));
            awaitCount(tenant, "Propagated=True Propagated", "Generation 1 is in force on 3 of 3 gateways.");
            tenant.profile("p", "app: agent", blocking(451));
            awaitCount(tenant, "Propagated=False Pending", "Generation 2 is in force on 2 of 3 gateways.");
            awaitCount(tenant, "Propagated=True Propagated", "Generation 2 is in force on 2 of 2 gateways.");
            assertThat(cluster.kubectl("get", "leases", "-n", Cluster.NAMESPACE))
                    .doesNotContain("killed");
        }
        awaitCount(tenant, "Propagated=True Propagated", "Generation 2 is in force on 1 of 1 gateways.");
    }

    @Test
    void withRightsToTheElectionAloneAGatewayWorksAndSaysThatItCannotCount() throws Exception {
        cluster.apply("""
                apiVersion: rbac.authorization.k8s.io/v1
                kind: Role
                metadata: {name: toolgate, namespace: toolgate}
                rules:
                  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
                  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [toolgate], verbs: [get, patch]}
                """);
        Tenant tenant = Tenant.create(cluster, "released", stage);
        cluster.runPod("released", "agent", "app: agent", "127.6.0.1");
        tenant.profile("p", "app: agent", blocking(418));
        serve(tenant);
        assertThat(tenant.awaitCondition(PROFILE, "p", "Propagated=Unknown Uncounted"))
                .contains("forbidden");
        tenant.profile("p", "app: agent", BROKEN);
        tenant.awaitCondition(PROFILE, "p", "Programmed=False Stale");
        assertThat(tenant.call("127.6.0.1")).isEqualTo(418);
    }

    @Test
    void secretsAreReadOnlyInTheNamespacesThatTheOperatorLists() throws Exception {
        Tenant listed = Tenant.create(cluster, "listed", stage);
        Tenant other = Tenant.create(cluster, "unlisted", stage);
        kubeconfig = cluster.gatewayKubeconfig("secrets.namespaces={listed}");
        for (String namespace : List.of("unlisted", Cluster.NAMESPACE)) {
            assertThat(cluster.tryKubectl(
                                    "auth",
                                    "can-i",
                                    "--as=system:serviceaccount:toolgate:toolgate",
                                    "list",
                                    "secrets",
                                    "-n",
                                    namespace)
                            .exitCode())
                    .isOne();
        }
        listed.secret("key", "one");
        other.secret("key", "two");
        cluster.runPod("listed", "agent", "app: keyed", "127.7.0.1");
        listed.apply("GlobalSecurityProfile", "g", "selector: {matchLabels: {app: keyed}}, rules: " + INJECTING);
        other.profile("p", "app: none", INJECTING);
        serve(listed, "--secret-namespace=listed");

        listed.awaitCondition("globalsecurityprofile", "g", "ResolvedRefs=True ResolvedRefs");
        assertThat(listed.call("127.7.0.1")).isEqualTo(200);
        assertThat(listed.origin().onlyRequest().header("Authorization")).isEqualTo("Bearer one");
        assertThat(other.awaitCondition(PROFILE, "p", "ResolvedRefs=False RefNotPermitted"))
                .contains("unlisted/key", "secrets.namespaces");
        cluster.runPod("unlisted", "agent", "app: keyed", "127.7.0.2");
        assertThat(listed.awaitCondition("globalsecurityprofile", "g", "ResolvedRefs=False RefNotPermitted"))
                .contains("unlisted/key");
        assertThat(other.call("127.7.0.2")).isEqualTo(403);
        assertThat(listed.admin("/metrics")).contains("toolgate_snapshot_age_seconds 0.0");
        assertThat(command("check")).contains("unlisted/p may read more here than on the gateways");
        assertThat(command("check", "--secret-namespace=listed"))
                .contains("--secret-namespace unlisted")
                .doesNotContain("may read more");
        cluster.delete("listed", "globalsecurityprofile", "g");
    }

    @Test
    void aGatewayThatEnforcesPacketsReportsAllOfATrafficPolicyInForce() throws Exception {
        Tenant tenant = Tenant.create(cluster, "packets", stage);
        cluster.runPod("packets", "agent", "app: agent", "127.8.0.1");
        tenant.apply("TrafficPolicy", "in", "selector: {}, ingress: {rules: []}");
        tenant.apply(
                "TrafficPolicy",
                "udp",
                "selector: {}, egress: {rules: [{action: allow, to: [{cidr: 10.0.0.0/8}], ports: [{protocol: UDP, port: 53}]}]}");
        stage.keep(gateway(new StatusSettings(Cluster.NAMESPACE, false, true, true)));
        tenant.awaitCondition("trafficpolicy", "in", "Programmed=True Programmed");
        tenant.awaitCondition("trafficpolicy", "udp", "Programmed=True Programmed");
    }

    private ClusterSource gateway(StatusSettings status) throws IOException {
        ClusterSource source = ClusterSource.open(
                kubeconfig, EngineOptions.DEFAULTS, new BlockedAddresses(List.of(), listener -> false), status);
        source.watch(() -> {});
        eventually(() -> assertThat(source.isReady()).isTrue());
        return source;
    }

    private void serve(Tenant tenant, String... flags) throws Exception {
        String[] cluster = {"--kubernetes", "--kubeconfig=" + kubeconfig, "--lease-namespace=" + Cluster.NAMESPACE};
        stage.serve(ObjectArrays.concat(cluster, flags, String.class));
        tenant.awaitReady();
    }

    /** All that a command prints about the cluster. */
    private static String command(String... words) {
        StringWriter printed = new StringWriter();
        PrintWriter out = new PrintWriter(printed, true);
        List<String> arguments = new ArrayList<>(List.of(words));
        Collections.addAll(arguments, "--kubernetes", "--kubeconfig=" + cluster.adminKubeconfig());
        Toolgate.run(arguments, Map.of(), out, out);
        return printed.toString();
    }

    private static void awaitCount(Tenant tenant, String condition, String message) {
        eventually(
                () -> assertThat(tenant.awaitCondition(PROFILE, "p", condition)).isEqualTo(message));
    }

    private static Manifest inForce(ClusterSource gateway, String namespace, String name) {
        return gateway.snapshot().inventory().get(new ObjectId(Kind.SECURITY_PROFILE, namespace, name));
    }

    private static String place(String namespace, String name) throws Exception {
        return "toolgate-last-good-"
                + cluster.get(namespace, PROFILE, name).at("/metadata/uid").asString();
    }

    private static String keptVersions() throws Exception {
        return cluster.kubectl("get", "configmaps", "-n", Cluster.NAMESPACE, "-o", "name");
    }
}

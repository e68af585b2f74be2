package dev.toolgate.source.kubernetes;

import static dev.toolgate.source.kubernetes.Tenant.blocking;
import static dev.toolgate.source.kubernetes.Tenant.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.toolgate.stage.Message;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import io.fabric8.kubernetes.client.impl.BaseClient;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What can be shown of the cluster's rules with files, or with no API server at all. */
class WithoutClusterTest {
    private static final String RESEARCH = "127.0.0.1";
    private static final String BUILDER = "127.0.0.2";
    private static final String NEWCOMER = "127.0.0.3";
    private static final String RULES = """
            [{"name": "r", "match": [{"domains": ["mcp.example.com"]}], "actions": {"block": {"statusCode": 418}}}]""";

    @RegisterExtension
    final Stage stage = new Stage();

    private Tenant tenant;

    @BeforeEach
    void startOrigin() throws IOException {
        tenant = new Tenant(null, "agents", stage, stage.plainOrigin());
    }

    @Test
    void untilTheFirstSyncEvenUnknownCallersAreRefused() throws Exception {
        Path kubeconfig = silentCluster();
        stage.serve("--kubernetes", "--kubeconfig=" + kubeconfig, "--allow-unknown-callers", "--caller-wait=10ms");
        assertThat(tenant.call(RESEARCH)).isEqualTo(503);
        stage.decision("not_ready");
        assertThat(tenant.admin("/readyz")).startsWith("not ready: ");
    }

    @Test
    void aClosedClientStillRunsTheLastTasksOfItsWatches() throws Exception {
        ApiServer api = ApiServer.of(silentCluster());
        Executor tasks = api.client().adapt(BaseClient.class).getExecutor();

        api.close();

        assertThat(CompletableFuture.supplyAsync(() -> "ran", tasks).get()).isEqualTo("ran");
    }

    @Test
    void flagsThatContradictEachOtherAreRefused() throws Exception {
        Path empty = Files.writeString(stage.folder().resolve("kubeconfig"), "kind: Config\napiVersion: v1\n");
        assertThatThrownBy(() -> stage.start("", "--kubernetes")).hasMessageContaining("takes the place of --policy");
        assertThatThrownBy(() -> stage.start("", "--kubeconfig=" + empty)).hasMessageContaining("needs --kubernetes");
        assertThatThrownBy(() -> stage.serve("--kubernetes", "--kubeconfig=" + empty))
                .hasMessageContaining("has no current-context");
    }

    @Test
    void aSandboxsRulesReachOnlyThePodOfItsNameAndComeAfterEveryProfile() throws Exception {
        stage.start(sandbox(RULES));
        assertThat(tenant.call(RESEARCH)).isEqualTo(418);
        assertThat(tenant.call(BUILDER)).isEqualTo(200);
        stage.write("profile.yaml", Stage.profile(blocking(451)) + "  priority: 2147483647\n");
        tenant.awaitAnswer(RESEARCH, 451);
    }

    @Test
    void aBrokenAnnotationClosesEveryHostInPlaceOfTheEarlierRules() throws Exception {
        stage.start(sandbox(RULES));
        stage.write(
                "policy.yaml",
                sandbox(RULES.replace("mcp.example.com", "other.test").replace("block", "blok")));
        tenant.awaitAnswer(RESEARCH, 503);
        assertThat(tenant.call(BUILDER)).isEqualTo(200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"[{", "{}", "null", "[] []", " ", "[{\"name\": \"r\"}]"})
    void anAnnotationThatIsNoArrayOfRulesIsAnErrorAtItsLine(String annotation) {
        assertThatThrownBy(() -> stage.start(sandbox(annotation)))
                .hasMessageContaining("policy.yaml:3: metadata.annotations.agents.kruise.io/security-rules");
    }

    @Test
    void aConnectionNeverPassesToTheNextOwnerOfItsAddress() throws Exception {
        stage.start(pod("first"), "--allow-unknown-callers");
        Wire slow = tenant.connect(NEWCOMER);
        assertThat(tenant.call(slow)).isEqualTo(200);
        stage.write("profile.yaml", Stage.ALLOW_LIST);
        eventually(() -> assertThat(tenant.admin("/metrics")).contains("state=\"in_force\"} 1.0"));
        String post = Stage.post("http://" + Stage.MCP + ":" + tenant.origin().port() + "/mcp", Stage.call("read_file"))
                .replace(
                        "Host: " + Stage.MCP,
                        "Host: " + Stage.MCP + ":" + tenant.origin().port());
        slow.send(post.substring(0, post.length() - 1));
        Wire idle = tenant.connect(NEWCOMER);
        assertThat(tenant.call(idle)).isEqualTo(200);

        stage.write("policy.yaml", pod("second"));
        assertThat(idle.untilClosed()).isEmpty();
        Message refusal = slow.ask("}");
        assertThat(stage.decision(refusal).toString()).contains("changed owner");
        assertThat(tenant.origin().received()).doesNotContain("read_file");
        assertThat(tenant.connect(NEWCOMER).ask(post).status()).isEqualTo(200);
    }

    @Test
    void aCallerThatIsNeverSeenIsRefusedAfterItsWait() throws Exception {
        stage.start("", "--caller-wait=50ms");
        assertThat(tenant.call(NEWCOMER)).isEqualTo(403);
    }

    private Path silentCluster() throws IOException {
        ServerSocket silent = stage.keep(new ServerSocket(0, 50, Stage.LOOPBACK));
        return Files.writeString(stage.folder().resolve("kubeconfig"), """
                current-context: a
                contexts: [{name: a, context: {cluster: a}}]
                clusters: [{name: a, cluster: {server: "http://127.0.0.1:%d"}}]
                """.formatted(silent.getLocalPort()));
    }

    private static String pod(String uid) {
        return "{apiVersion: v1, kind: Pod, metadata: {name: new, namespace: agents, uid: %s}, status: {podIP: %s}}"
                .formatted(uid, NEWCOMER);
    }

    private static String sandbox(String rules) {
        return """
                apiVersion: agents.kruise.io/v1alpha1
                kind: Sandbox
                metadata: {name: research, namespace: agents, annotations: {agents.kruise.io/security-rules: '%s'}}
                """.formatted(rules);
    }
}

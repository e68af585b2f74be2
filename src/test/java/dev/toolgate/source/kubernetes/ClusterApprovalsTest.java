package dev.toolgate.source.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.stage.Approver;
import dev.toolgate.stage.Cluster;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A gateway and an approver, each with the chart's rights, on a real API server. */
@Tag("peers")
class ClusterApprovalsTest {
    private static final String ALICE = "system:serviceaccount:agents:alice";

    @RegisterExtension
    final Stage stage = new Stage();

    @Test
    void rbacSaysWhoDecidesAndTheLogNamesThem() throws Exception {
        Cluster cluster = stage.keep(Cluster.start(stage.folder()));
        cluster.installCrds(Cluster.CRDS);
        Path gateway = cluster.gatewayKubeconfig();
        cluster.apply(cluster.helm(
                "template",
                "toolgate",
                Cluster.CHART.toString(),
                "-n",
                Cluster.NAMESPACE,
                "--show-only=templates/approvals.yaml",
                "--kube-version=1.34.0"));
        cluster.namespace("agents");
        cluster.kubectl("create", "serviceaccount", "alice", "-n", "agents");
        cluster.kubectl(
                "create",
                "rolebinding",
                "alice",
                "-n",
                "agents",
                "--clusterrole=toolgate:toolgate:approver",
                "--user=" + ALICE);
        cluster.runPod("agents", "research", "app: research", "127.0.0.1");
        cluster.apply(Stage.guard("tools: [{approval: {timeout: 2m}}]"));
        Origin origin = stage.tlsOrigin().answers(Origin.OK);
        stage.serve("--kubernetes", "--kubeconfig=" + gateway);
        await().atMost(Duration.ofMinutes(1))
                .until(() -> stage.proxy()
                        .ask(Stage.head("GET http://toolgate.invalid/"))
                        .text()
                        .contains("research"));
        Path own = cluster.kubeconfig(cluster.kubectl("create", "token", "alice", "-n", "agents"));
        Files.writeString(own, Files.readString(own).replace("user: test}", "user: test, namespace: agents}"));
        Approver alice = new Approver(List.of("--kubernetes", "--kubeconfig=" + own));
        String call = Stage.post("/mcp", Stage.call("delete", "{\"id\": 7}"));

        Wire first = stage.inspected(origin.port()).send(call);
        String id = alice.next();
        assertThat(cluster.get("agents", "toolapproval", id)
                        .at("/spec/arguments")
                        .asString())
                .isEqualTo("{\"id\": 7}");
        Wire retry = stage.inspected(origin.port()).send(call);
        assertThat(first.reply().text()).contains("taken over");
        assertThat(new Approver(List.of("--kubernetes", "--kubeconfig=" + gateway))
                        .run("approve", id)
                        .err())
                .contains("forbidden");
        assertThat(refusal(cluster.tryKubectl(
                        "patch", "ta", id, "-n", "agents", "--type=merge", "-p", "spec: {arguments: '{}'}")))
                .contains("cannot be changed");
        assertThat(refusal(approve(cluster, id, "bob"))).contains("must be your own name");
        assertThat(origin.received()).isEmpty();
        approve(cluster, id, ALICE).succeeds();
        assertThat(retry.reply().text()).isEqualTo("ok");
        assertThat(stage.decision("no_rule_matched").path("decidedBy").asString())
                .isEqualTo(ALICE);
        assertThat(cluster.kubectl("get", "ta", "-A", "-o", "name")).isEmpty();

        Wire again = stage.inspected(origin.port()).send(call);
        alice.does("deny", alice.next());
        assertThat(stage.decision(again.reply()).path("decidedBy").asString()).isEqualTo(ALICE);
        assertThat(origin.requests()).hasSize(1);
    }

    private static Program approve(Cluster cluster, String id, String name) throws IOException {
        return cluster.tryKubectl(
                "patch",
                "toolapproval",
                id,
                "-n",
                "agents",
                "--as=" + ALICE,
                "--subresource=status",
                "--type=merge",
                "-p",
                "status: {decision: Approved, by: '" + name + "'}");
    }

    private static String refusal(Program kubectl) throws InterruptedException {
        assertThat(kubectl.exitCode()).isOne();
        return kubectl.errors();
    }
}

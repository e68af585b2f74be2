package dev.toolgate.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.stage.Cluster;
import dev.toolgate.stage.NodeCluster;
import dev.toolgate.stage.Program;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code helm test} with real Pods, on a network plugin that ignores NetworkPolicy. */
@Tag("cluster")
class HelmTestTest {
    @Test
    void itFailsAndNamesTheCause() throws Exception {
        try (NodeCluster node = NodeCluster.start()) {
            node.kubectl("label", "namespace", Cluster.NAMESPACE, "pod-security.kubernetes.io/enforce=restricted");
            node.install("replicas=1");

            Program test = node.run("helm", "test", "toolgate", "-n", Cluster.NAMESPACE, "--logs");

            assertThat(test.exitCode()).as("%s", test).isOne();
            assertThat(test.toString()).contains("FAIL: NetworkPolicy is not enforced");
        }
    }
}

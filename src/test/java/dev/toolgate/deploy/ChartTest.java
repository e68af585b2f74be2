package dev.toolgate.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.stage.Cluster;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("peers")
class ChartTest {
    @Test
    void theGatewayMayReadPodsButNotChangeThem(@TempDir Path folder) throws Exception {
        try (Cluster cluster = Cluster.start(folder)) {
            cluster.installCrds(Cluster.CRDS);
            String gateway = "--kubeconfig=" + cluster.gatewayKubeconfig();
            cluster.runPod("default", "agent", "app: agent", "127.0.0.2");
            cluster.stopApiServer();
            cluster.startApiServer();

            assertThat(cluster.kubectl(gateway, "get", "pods", "-A", "-o=wide")).contains("127.0.0.2");
            assertThat(cluster.tryKubectl(gateway, "delete", "pod", "agent").exitCode())
                    .isOne();
        }
    }
}

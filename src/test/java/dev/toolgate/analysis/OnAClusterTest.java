package dev.toolgate.analysis;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import dev.toolgate.stage.Cluster;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("peers")
class OnAClusterTest {
    private Path kubeconfig;

    private Command run(String... arguments) {
        List<String> all = Lists.newArrayList(arguments);
        all.addAll(List.of("--kubernetes", "--kubeconfig=" + kubeconfig));
        return Command.run(all);
    }

    @Test
    void anApiServerTakesWhatWasLearntAndTheCommandsReadItBack(@TempDir Path folder) throws Exception {
        Desk desk = new Desk(folder);
        desk.record("tool", "read_file");
        desk.record("method", "GET", "host", "docs.test");
        desk.tunnel("203.0.113.9", 22);
        try (Cluster cluster = Cluster.start(folder)) {
            cluster.installCrds(Cluster.CRDS);
            cluster.namespace("agents");
            cluster.runPod("agents", "research", "app: research", "127.1.0.1");
            kubeconfig = cluster.adminKubeconfig();

            Command learnt = run("learn", desk.log(), "--pod=agents/research");
            assertThat(learnt.exit()).as(learnt.err()).isZero();
            cluster.apply(learnt.out());

            assertThat(run("explain", "--pod=agents/research", "--url=" + Desk.URL, "--tool=deploy")
                            .out())
                    .contains("DENIED with 403: tool_denied (agents/learnt");
            assertThat(run("test", "--replay=" + desk.log(), "--ignore-unknown").out())
                    .contains("2 unchanged, 0 changed");
        }
    }
}

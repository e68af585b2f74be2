package dev.toolgate.load;

import static org.awaitility.Awaitility.await;

import com.google.common.math.Quantiles;
import dev.toolgate.stage.NodeCluster;
import dev.toolgate.stage.Stage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What {@code scripts/measure-node} runs. */
public final class NodeCost {
    private static final int STARTS = 9;
    private static final int PODS = 100;

    private NodeCost() {}

    public static void main(String[] arguments) throws Exception {
        try (NodeCluster node = NodeCluster.start()) {
            node.install("mode=node");
            node.kubectl("create", "namespace", "open");
            node.apply(
                            "{apiVersion: v1, kind: Namespace, metadata: {name: agents, labels: {toolgate.dev/enforce: 'true'}}}")
                    .succeeds();
            node.apply(Stage.ALLOW_LIST).succeeds();
            List<Double> open = new ArrayList<>();
            List<Double> enrolled = new ArrayList<>();
            for (int i = 0; i < STARTS; i++) {
                open.add(secondsToFirstCall(node, "open", "open-" + i));
                enrolled.add(secondsToFirstCall(node, "agents", "enrolled-" + i));
            }
            double before = Quantiles.median().compute(open);
            double after = Quantiles.median().compute(enrolled);
            System.out.printf(
                    "From kubectl apply to a Pod's first call, median of %d: %.2f s, enrolled %.2f s (+%.2f s)%n",
                    STARTS, before, after, after - before);

            node.kubectl("delete", "pods", "-n", "open", "--all");
            node.apply(IntStream.range(STARTS, PODS)
                            .mapToObj(i -> pod("agents", "enrolled-" + i))
                            .collect(Collectors.joining()))
                    .succeeds();
            await().atMost(Duration.ofMinutes(10))
                    .until(() -> node.received().stream()
                                    .filter(line -> line.contains("/enrolled-"))
                                    .count()
                            >= PODS);
            String peak = node.succeed("sh", "-c", "grep VmHWM /proc/$(pgrep -f '^/opt/java/bin/java.* serve')/status");
            System.out.printf(
                    "The gateway's peak resident memory with %d Pods: %d MiB%n",
                    PODS, Long.parseLong(peak.replaceAll("\\D", "")) / 1024);
        }
    }

    private static double secondsToFirstCall(NodeCluster node, String namespace, String name) throws Exception {
        long start = System.nanoTime();
        node.apply(pod(namespace, name)).succeeds();
        await().pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofMinutes(1))
                .until(() -> node.received().stream().anyMatch(line -> line.contains("/" + name + " ")));
        return (System.nanoTime() - start) / 1e9;
    }

    private static String pod(String namespace, String name) {
        return """
                ---
                {apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: %s}, spec: {terminationGracePeriodSeconds: 0, containers:
                  [{name: main, image: 'agent:test', command: [sh, -c, 'curl -k --retry 3 https://mcp.example.com/%1$s; sleep 9999']}]}}
                """.formatted(name, namespace);
    }
}

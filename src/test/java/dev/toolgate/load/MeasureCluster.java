package dev.toolgate.load;

import com.google.common.primitives.Doubles;
import dev.toolgate.net.Addresses;
import dev.toolgate.stage.Cluster;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** {@code scripts/measure-cluster}: a gateway that watches many Pods and profiles on a real API server. */
public final class MeasureCluster {
    private static final String PODS = "/api/v1/namespaces/default/pods";
    private static final String PROFILES = "/apis/agents.kruise.io/v1alpha1/namespaces/default/securityprofiles";
    private static final int WRITES = 300;
    private static final int WRITERS = 32;
    private static final int TIMEOUT_MILLIS = 120_000;

    private final ApiServerClient api;
    private final Origin origin;
    private final int pods;
    private final int profiles;

    private MeasureCluster(ApiServerClient api, Origin origin, int pods, int profiles) {
        this.api = api;
        this.origin = origin;
        this.pods = pods;
        this.profiles = profiles;
    }

    public static void main(String[] arguments) throws Exception {
        Path folder = Path.of("target/measure/cluster").toAbsolutePath();
        GatewayProcess.prepare(folder, Stage.ORIGIN_CA.pem());
        try (Cluster cluster = Cluster.start(folder);
                Origin origin = new Origin(Stage.LOOPBACK, null).answers(Origin.OK)) {
            Runtime.getRuntime().addShutdownHook(new Thread(cluster::close));
            cluster.installCrds(Cluster.CRDS);
            ApiServerClient api = new ApiServerClient(cluster.adminKubeconfig());
            MeasureCluster scale =
                    new MeasureCluster(api, origin, Integer.parseInt(arguments[0]), Integer.parseInt(arguments[1]));
            scale.populate();
            scale.measure(folder, cluster.gatewayKubeconfig());
        }
    }

    private void populate() throws Exception {
        List<Callable<Object>> writes = new ArrayList<>();
        for (int i = 0; i < Math.max(pods, profiles); i++) {
            int number = i;
            writes.add(() -> {
                if (number < profiles) {
                    api.create(PROFILES, profile(number, "first"));
                }
                if (number < pods) {
                    api.create(PODS, pod(number));
                    api.merge(PODS + "/pod-" + number + "/status", """
                            {"status": {"phase": "Running", "podIP": "%s", "podIPs": [{"ip": "%<s"}]}}
                            """.formatted(address(number)));
                }
                return number;
            });
        }
        ExecutorService writers = Executors.newFixedThreadPool(WRITERS);
        try {
            for (Future<Object> write : writers.invokeAll(writes)) {
                write.get();
            }
        } finally {
            writers.shutdownNow();
        }
        System.out.printf("%d Pods and %d profiles%n", pods, profiles);
    }

    private void measure(Path folder, Path kubeconfig) throws Exception {
        long start = System.nanoTime();
        try (GatewayProcess gateway = GatewayProcess.capped(
                folder, "", "--kubernetes", "--kubeconfig=" + kubeconfig, "--lease-namespace=" + Cluster.NAMESPACE)) {
            try (Wire caller = connect(gateway, pods - 1)) {
                untilAnswered(caller, answer((pods - 1) % profiles, "first"));
            }
            System.out.printf(Locale.ROOT, "  enforcing %.1f s after launch%n", Figures.millisSince(start) / 1000);

            double[] relabels = new double[WRITES];
            double[] edits = new double[WRITES];
            String[] revisions = new String[profiles];
            Arrays.fill(revisions, "first");
            for (int i = 0; i < WRITES; i++) {
                int pod = (int) ((long) i * pods / WRITES);
                int team = (pod + 1) % profiles;
                try (Wire caller = connect(gateway, pod)) {
                    api.merge(PODS + "/pod-" + pod, "{\"metadata\": {\"labels\": {\"team\": \"t" + team + "\"}}}");
                    relabels[i] = untilAnswered(caller, answer(team, revisions[team]));
                    revisions[team] = "edit " + i;
                    api.merge(PROFILES + "/team-" + team, profile(team, revisions[team]));
                    edits[i] = untilAnswered(caller, answer(team, revisions[team]));
                }
            }
            print("a relabelled Pod", relabels);
            print("an edited profile", edits);
            System.out.printf("  live heap %d MiB%n", gateway.liveHeapMib());
            System.out.printf(
                    "  requests at the origin: %d%n", origin.requests().size());
            System.out.printf("  warnings and errors: %s%n", gateway.warnings());
        }
    }

    /** Calls until the gateway gives this answer, and returns how many milliseconds that took. */
    private double untilAnswered(Wire caller, String answer) throws IOException {
        String request =
                "GET http://%s:%d/probe HTTP/1.1\r\nHost: %1$s:%2$d\r\n\r\n".formatted(Stage.MCP, origin.port());
        long start = System.nanoTime();
        String got = caller.ask(request).text();
        while (!got.equals(answer)) {
            if (Figures.millisSince(start) > TIMEOUT_MILLIS) {
                throw new IOException("expected \"" + answer + "\", but the gateway still says: " + got);
            }
            Figures.sleep(1);
            got = caller.ask(request).text();
        }
        return Figures.millisSince(start);
    }

    private static void print(String write, double[] times) {
        List<Double> millis = Doubles.asList(times);
        System.out.printf(
                Locale.ROOT,
                "  %s is enforced in %.1f ms (median), %.1f ms (99th percentile), %.1f ms (worst of %d)%n",
                write,
                Figures.percentile(50, millis),
                Figures.percentile(99, millis),
                Collections.max(millis),
                WRITES);
    }

    private static Wire connect(GatewayProcess gateway, int pod) throws IOException {
        return Wire.on(new Socket(Stage.LOOPBACK, gateway.proxyPort, Addresses.parse(address(pod)), 0));
    }

    private static String address(int pod) {
        return "127.1." + pod / 250 + "." + (pod % 250 + 1);
    }

    private static String answer(int team, String revision) {
        return "team " + team + ", " + revision;
    }

    private String pod(int number) {
        return """
                {"metadata": {"name": "pod-%d",
                   "labels": {"app": "agent", "agents.kruise.io/sandbox-name": "pod-%1$d", "team": "t%d"}},
                 "spec": {"containers": [{"name": "agent", "image": "agent"}]}}
                """.formatted(number, number % profiles);
    }

    /** The first rule's answer shows which version of which profile is in force. */
    private static String profile(int team, String revision) {
        return """
                {"apiVersion": "agents.kruise.io/v1alpha1", "kind": "SecurityProfile", "metadata": {"name": "team-%d"},
                 "spec": {"selector": {"matchLabels": {"team": "t%1$d"}}, "rules": [
                   {"name": "probe", "match": [{"domains": ["%s"], "paths": [{"value": "/probe"}]}],
                    "actions": {"block": {"body": "%s"}}},
                   {"name": "tools", "match": [{"domains": ["%2$s"]}], "actions": {"mcpToolPolicy": {"rules": [
                     {"method": "tools/call", "toolNames": ["read_file", "search"], "action": "allow"}]}}}]}}
                """.formatted(team, Stage.MCP, answer(team, revision));
    }
}

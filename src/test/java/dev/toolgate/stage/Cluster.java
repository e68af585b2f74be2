package dev.toolgate.stage;

import static dev.toolgate.stage.Program.installed;
import static org.awaitility.Awaitility.await;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPairGenerator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * A real etcd and kube-apiserver on loopback, for tests tagged {@code peers}. It takes seconds to start, so the tests
 * of a class share one. There is no kubelet and no controller: a Pod gets its address from {@link #runPod}, and a
 * deleted namespace never goes away.
 */
public final class Cluster implements Closeable {
    public static final Path CHART = Path.of("deploy/helm/toolgate").toAbsolutePath();
    public static final Path CRDS = CHART.resolve("definitions");
    /** Where the chart's ServiceAccount is, and so where the gateway may keep its Lease. */
    public static final String NAMESPACE = "toolgate";

    private final Path folder;
    private final int etcdPort = freePort();
    private final int apiPort = freePort();
    private final Path adminKubeconfig;
    private final Program etcd;
    private Program apiServer;

    /** Starts an empty cluster that keeps its files in the folder. */
    public static Cluster start(Path folder) throws Exception {
        Cluster cluster = new Cluster(Files.createTempDirectory(folder, "cluster"));
        try {
            cluster.startApiServer();
            return cluster;
        } catch (Exception | AssertionError e) {
            cluster.close();
            throw e;
        }
    }

    private Cluster(Path folder) throws Exception {
        this.folder = folder;
        String token = UUID.randomUUID().toString();
        Files.writeString(folder.resolve("tokens.csv"), token + ",admin,1,system:masters\n");
        adminKubeconfig = kubeconfig(token);
        KeyPairGenerator keys = KeyPairGenerator.getInstance("RSA");
        keys.initialize(2048);
        try (JcaPEMWriter pem = new JcaPEMWriter(Files.newBufferedWriter(folder.resolve("accounts.key")))) {
            pem.writeObject(keys.generateKeyPair());
        }
        String peers = "http://127.0.0.1:" + freePort();
        etcd = launch(
                List.of(installed("etcd")),
                "--data-dir=etcd",
                "--listen-client-urls=http://127.0.0.1:" + etcdPort,
                "--advertise-client-urls=http://127.0.0.1:" + etcdPort,
                "--listen-peer-urls=" + peers,
                "--initial-advertise-peer-urls=" + peers,
                "--initial-cluster=default=" + peers);
    }

    /** Starts the API server, with the same address, certificate and data as before, and waits until it is ready. */
    public void startApiServer() throws IOException {
        apiServer = launch(
                List.of(installed("kube-apiserver")),
                "--etcd-servers=http://127.0.0.1:" + etcdPort,
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--secure-port=" + apiPort,
                "--endpoint-reconciler-type=none",
                "--cert-dir=certs",
                "--token-auth-file=tokens.csv",
                "--authorization-mode=RBAC",
                "--service-account-issuer=https://kubernetes.default.svc",
                "--service-account-key-file=accounts.key",
                "--service-account-signing-key-file=accounts.key",
                "--service-cluster-ip-range=10.96.0.0/24",
                "--disable-admission-plugins=ServiceAccount");
        await("a ready API server")
                .pollInterval(Duration.ofMillis(400))
                .atMost(Duration.ofMinutes(2))
                .failFast(() -> {
                    if (!apiServer.handle().isAlive()) {
                        throw new AssertionError(apiServer);
                    }
                })
                .until(() -> tryKubectl("get", "--raw=/readyz").exitCode() == 0);
    }

    /** Kills the API server, as a crash would. */
    public void stopApiServer() {
        if (apiServer != null) {
            apiServer.close();
        }
    }

    /** Installs the CRDs in a file or folder, such as {@link #CRDS}, and waits until they are served. */
    public void installCrds(Path crds) throws Exception {
        kubectl("apply", "--server-side", "--force-conflicts", "-f", crds.toString());
        kubectl("wait", "--for=condition=Established", "--timeout=60s", "crd", "--all");
    }

    /**
     * Applies the chart's RBAC, and returns a kubeconfig with the rights of its ServiceAccount.
     *
     * @param settings values of the chart, such as {@code status.write=false}
     */
    public Path gatewayKubeconfig(String... settings) throws Exception {
        namespace(NAMESPACE);
        List<String> template = new ArrayList<>(List.of("template", "toolgate", CHART.toString(), "-n", NAMESPACE));
        template.addAll(List.of("--show-only=templates/rbac.yaml", "--kube-version=1.34.0"));
        for (String setting : settings) {
            template.add("--set=" + setting);
        }
        apply(helm(template.toArray(String[]::new)));
        return kubeconfig(kubectl("create", "token", "toolgate", "-n", NAMESPACE, "--duration=24h"));
    }

    public Path adminKubeconfig() {
        return adminKubeconfig;
    }

    public void namespace(String name) throws Exception {
        apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}");
    }

    public void apply(String yaml) throws Exception {
        kubectl("apply", "-f", file(yaml).toString());
    }

    public JsonNode get(String namespace, String kind, String name) throws Exception {
        return JsonMapper.shared().readTree(kubectl("get", kind, name, "-n", namespace, "-o", "json"));
    }

    public void delete(String namespace, String kind, String name) throws Exception {
        kubectl("delete", kind, name, "-n", namespace);
    }

    /** Merges YAML or JSON into an object's {@code status}. */
    public void patchStatus(String namespace, String kind, String name, String status) throws Exception {
        String patch = "status: " + status;
        kubectl("patch", kind, name, "-n", namespace, "--subresource=status", "--type=merge", "-p", patch);
    }

    /**
     * Creates a Pod, and reports it running at the address, as a kubelet would.
     *
     * @param labels such as {@code app: agent, tier: free}
     */
    public void runPod(String namespace, String name, String labels, String address) throws Exception {
        apply("""
                apiVersion: v1
                kind: Pod
                metadata: {name: %s, namespace: %s, labels: {%s}}
                spec: {containers: [{name: agent, image: agent}]}
                """.formatted(name, namespace, labels));
        patchStatus(namespace, "pod", name, "{phase: Running, podIP: '%s', podIPs: [{ip: '%1$s'}]}".formatted(address));
    }

    /** Runs kubectl as the administrator, and returns what it printed. It must succeed. */
    public String kubectl(String... arguments) throws Exception {
        return tryKubectl(arguments).output();
    }

    public Program tryKubectl(String... arguments) throws IOException {
        return launch(List.of(installed("kubectl"), "--kubeconfig=" + adminKubeconfig), arguments);
    }

    /** Runs Helm as the administrator, and returns what it printed. It must succeed. */
    public String helm(String... arguments) throws Exception {
        return tryHelm(arguments).output();
    }

    public Program tryHelm(String... arguments) throws IOException {
        return launch(List.of(installed("helm"), "--kubeconfig=" + adminKubeconfig), arguments);
    }

    /** A new file with this text, to name in a command. */
    public Path file(String text) throws IOException {
        return Files.writeString(Files.createTempFile(folder, "input", ".yaml"), "---\n" + text);
    }

    @Override
    public void close() {
        stopApiServer();
        etcd.close();
    }

    public Path kubeconfig(String token) throws IOException {
        return file("""
                apiVersion: v1
                kind: Config
                current-context: test
                contexts: [{name: test, context: {cluster: test, user: test}}]
                clusters: [{name: test, cluster: {server: "https://127.0.0.1:%d", certificate-authority: "%s"}}]
                users: [{name: test, user: {token: "%s"}}]
                """.formatted(apiPort, folder.resolve("certs/apiserver.crt"), token));
    }

    private Program launch(List<String> program, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(program);
        command.addAll(List.of(arguments));
        return new Program(folder, Map.of(), command);
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }
}

package dev.toolgate.stage;

import static org.awaitility.Awaitility.await;

import com.google.common.collect.ObjectArrays;
import com.google.common.io.Closer;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.toolgate.net.Host;
import dev.toolgate.tls.Leaf;
import java.io.Closeable;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;

/**
 * A one-node cluster that runs real Pods, in namespaces of its own, with a recording origin outside it. It is for tests
 * tagged {@code cluster}, which {@code scripts/try-cluster} runs once it has built the image.
 */
public final class NodeCluster implements Closeable {
    public static final String ADDRESS = "10.200.0.1";

    private static final Path SCRIPTS = Path.of("src/test/peers/cluster").toAbsolutePath();
    private static final List<String> PROGRAMS = List.of(
            "etcd",
            "kube-apiserver",
            "kube-controller-manager",
            "kube-scheduler",
            "kubelet",
            "kube-proxy",
            "kubectl",
            "helm",
            "coredns");

    private final Closer parts = Closer.create();

    /** Unlike the checkout, it can be read by the cluster's root, which is another user. */
    private final Path folder = Files.createTempDirectory("toolgate-node");

    private Program origin;

    /** With the network plugin that {@code PLUGIN} names: {@code ptp} or {@code bridge}. */
    public static NodeCluster start() throws Exception {
        NodeCluster node = new NodeCluster();
        try {
            node.boot(System.getenv().getOrDefault("PLUGIN", "bridge"));
            return node;
        } catch (Exception | AssertionError e) {
            node.close();
            throw e;
        }
    }

    private NodeCluster() throws IOException {}

    private void boot(String plugin) throws Exception {
        parts.register(() -> MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE));
        Path bin = Files.createDirectory(folder.resolve("bin"));
        for (String program : PROGRAMS) {
            Files.copy(Path.of(Program.installed(program)), bin.resolve(program));
        }
        outside(
                        "cp",
                        "-r",
                        Cluster.CHART.toString(),
                        SCRIPTS.resolve("origin.py").toString(),
                        Path.of("target/jib-image.tar").toAbsolutePath().toString(),
                        ".")
                .succeeds();
        outside("chmod", "-R", "a+rX", ".").succeeds();
        outside(SCRIPTS.resolve("up").toString(), "cluster", "--plugin=" + plugin)
                .succeeds();
        parts.register(this::stop);
        succeed("ctr", "-n", "k8s.io", "images", "import", "jib-image.tar");
        Leaf leaf =
                Stage.ORIGIN_CA.issue(Stream.of("mcp.example.com", "api.example.com", "six.example.com", "other.test")
                        .map(Host::parse)
                        .toArray(Host[]::new));
        StringWriter pem = new StringWriter();
        try (JcaPEMWriter writer = new JcaPEMWriter(pem)) {
            writer.writeObject(leaf.chain().get(0));
            writer.writeObject(new JcaPKCS8Generator(leaf.key(), null));
        }
        origin = run("ip", "netns", "exec", "outside", "python3", "origin.py", file(pem.toString()));
        origin.awaitLine("listening");
        kubectl("create", "namespace", Cluster.NAMESPACE);
        kubectl(
                "-n",
                Cluster.NAMESPACE,
                "create",
                "configmap",
                "origin-ca",
                "--from-literal=ca.pem=" + Stage.ORIGIN_CA.pem());
    }

    private void stop() throws IOException {
        try {
            outside("cluster/down").succeeds();
            // Its processes are gone once the namespace's first one is.
            await().until(() -> run("true").exitCode() != 0);
        } catch (InterruptedException e) {
            throw new IOException(e);
        }
    }

    /** Installs or upgrades the chart, so that it trusts the origin, and waits for it. */
    public void install(String... settings) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                "helm",
                "upgrade",
                "--install",
                "toolgate",
                "./toolgate",
                "-n",
                Cluster.NAMESPACE,
                "--wait",
                "-f",
                file("""
                extraArgs: [--upstream-ca=/origin/ca.pem]
                extraVolumes: [{name: origin, configMap: {name: origin-ca}}]
                extraVolumeMounts: [{name: origin, mountPath: /origin}]
                """)));
        Stream.of(settings).forEach(setting -> command.add("--set=" + setting));
        succeed(command.toArray(String[]::new));
    }

    /** Starts a command on the node. */
    public Program run(String... command) throws IOException {
        return outside(ObjectArrays.concat(folder.resolve("cluster/enter").toString(), command));
    }

    public String succeed(String... command) throws Exception {
        return run(command).output();
    }

    public String kubectl(String... arguments) throws Exception {
        return succeed(ObjectArrays.concat("kubectl", arguments));
    }

    public Program apply(String yaml) throws IOException {
        return run("kubectl", "apply", "-f", file(yaml));
    }

    /** Runs a shell script in a Pod, and returns all that it prints, whether or not it fails. */
    public String shell(String namespace, String pod, String script) throws Exception {
        return kubectl("exec", "-n", namespace, pod, "--", "sh", "-c", "exec 2>&1\n" + script + "\ntrue");
    }

    /** A line for each request and datagram that has reached the origin. */
    public List<String> received() {
        return origin.lines();
    }

    private String file(String text) throws IOException {
        return Files.writeString(folder.resolve(UUID.randomUUID() + ".yaml"), text)
                .toString();
    }

    private Program outside(String... command) throws IOException {
        String path = folder.resolve("bin") + ":/usr/sbin:/usr/bin:/sbin:/bin";
        return parts.register(new Program(folder, Map.of("PATH", path), List.of(ObjectArrays.concat("env", command))));
    }

    @Override
    public void close() throws IOException {
        parts.close();
    }
}

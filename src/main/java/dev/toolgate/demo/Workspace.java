package dev.toolgate.demo;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.io.Resources;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A temporary folder with the example's manifests and room for the gateway's state. Closing removes it. */
final class Workspace implements AutoCloseable {
    static final String EXAMPLE = "examples/research-agent";

    private final Path root = Files.createTempDirectory("toolgate-demo-");

    Workspace() throws IOException {}

    /** Writes the files that the gateway needs, and returns the flags that name them. */
    List<String> prepare(DemoServer server) throws IOException {
        Files.createDirectory(policy());
        for (String name : List.of("profile.yaml", "pods.yaml")) {
            URL manifest = Resources.getResource(Workspace.class, "/dev/toolgate/" + EXAMPLE + "/" + name);
            Files.write(policy().resolve(name), Resources.toByteArray(manifest));
        }
        Path serverCa = Files.writeString(root.resolve("server-ca.pem"), server.caPem());
        return Stream.of(
                        List.of("--policy", policy().toString()),
                        List.of("--state", state().toString()),
                        List.of("--listen", DemoServer.ADDRESS + ":0"),
                        List.of("--admin-listen", DemoServer.ADDRESS + ":0"),
                        List.of("--upstream-ca", serverCa.toString()),
                        List.of("--resolve", DemoServer.HOST + "=" + DemoServer.ADDRESS),
                        List.of("--allow-destination", DemoServer.ADDRESS + "/32"))
                .flatMap(List::stream)
                .toList();
    }

    Path policy() {
        return root.resolve("policy");
    }

    Path gatewayCa() {
        return state().resolve("ca.pem");
    }

    Path decisionLog() {
        return state().resolve("decisions.jsonl");
    }

    @Override
    public void close() throws IOException {
        MoreFiles.deleteRecursively(root, RecursiveDeleteOption.ALLOW_INSECURE);
    }

    private Path state() {
        return root.resolve("state");
    }
}

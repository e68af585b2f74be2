package dev.toolgate.stage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The Envoy that {@code .ci/install} provides, with the shipped configuration. */
public final class Envoy {
    private Envoy() {}

    /** Starts one that asks the stage's gateway, and returns the port from which requests go on in TLS, or in plain. {@code replacements} are pairs of texts. */
    public static int start(Stage stage, boolean tls, String... replacements) throws IOException {
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, Stage.LOOPBACK)) {
            port = free.getLocalPort();
        }
        String config = Files.readString(Path.of("deploy/envoy/envoy.yaml"))
                .replace("port_value: 10000", "port_value: " + (tls ? 0 : port))
                .replace("port_value: 10443", "port_value: " + (tls ? port : 0))
                .replace(
                        "port_value: 9002",
                        "port_value: " + stage.server().extProcAddress().getPort())
                .replace("/etc/ssl/certs/ca-certificates.crt", stage.originCa().toString());
        for (int i = 0; i < replacements.length; i += 2) {
            assertThat(config).contains(replacements[i]);
            config = config.replace(replacements[i], replacements[i + 1]);
        }
        Program envoy = Program.start(
                stage,
                Map.of(),
                List.of(
                        Program.installed("envoy"),
                        "--disable-hot-restart",
                        "--concurrency",
                        "1",
                        "--config-yaml",
                        config));
        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> assertThat(envoy.errors()).contains("starting main dispatch loop"));
        await().ignoreExceptions().untilAsserted(() -> new Socket(Stage.LOOPBACK, port).close());
        return port;
    }
}

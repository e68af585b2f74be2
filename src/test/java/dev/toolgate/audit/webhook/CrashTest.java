package dev.toolgate.audit.webhook;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.LOOPBACK;
import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.PODS;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.post;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.cli.Toolgate;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CrashTest {
    private static final int CALLS = 10_000;
    private static final int PIPELINED = 50;

    @RegisterExtension
    final Stage stage = new Stage();

    @Test
    void everyDenialOutlivesADeadReceiverAndSigkill() throws Exception {
        Set<String> keys = ConcurrentHashMap.newKeySet();
        Origin receiver = stage.plainOrigin().runs(Wire::close);
        stage.write("pods.yaml", PODS);
        String policy =
                ALLOW_LIST + "  audit: [{name: a, webhook: {url: 'http://127.0.0.1:" + receiver.port() + "/'}}]";
        stage.write("policy.yaml", policy);
        Set<String> denied = new HashSet<>();

        Process gateway = serve();
        try (Wire wire = Wire.on(new Socket(LOOPBACK, proxyPort()))) {
            for (int sent = 0; sent < CALLS; sent += PIPELINED) {
                wire.send(post("http://" + MCP + "/mcp", call("delete_record")).repeat(PIPELINED));
                for (int i = 0; i < PIPELINED; i++) {
                    denied.add(wire.reply().header("x-toolgate-decision") + "-0");
                }
            }
            Thread.sleep(1000);
        } finally {
            gateway.destroyForcibly().waitFor();
        }
        receiver.runs(wire -> {
            for (Message head = wire.head(); head != null; head = wire.head()) {
                keys.add(head.header("idempotency-key"));
                wire.send(Origin.OK);
            }
        });
        stage.start(policy);

        await().atMost(Duration.ofMinutes(2)).until(() -> keys.size() >= CALLS);
        assertThat(keys.equals(denied)).isTrue();
    }

    private Process serve() throws IOException {
        return new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        Toolgate.class.getName(),
                        "serve",
                        "--policy=" + stage.folder().resolve("policy"),
                        "--state=" + stage.folder().resolve("state"),
                        "--listen=127.0.0.1:0",
                        "--admin-listen=127.0.0.1:0",
                        "--allow-destination=127.0.0.1",
                        "--resolve=" + MCP + "=127.0.0.1")
                .redirectError(stage.folder().resolve("stderr").toFile())
                .start();
    }

    private int proxyPort() {
        Pattern ready = Pattern.compile("proxy on 127.0.0.1:(\\d+)");
        Matcher found = await().atMost(Duration.ofMinutes(1))
                .until(() -> ready.matcher(Files.readString(stage.folder().resolve("stderr"))), Matcher::find);
        return Integer.parseInt(found.group(1));
    }
}

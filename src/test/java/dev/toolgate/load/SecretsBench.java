package dev.toolgate.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Addresses;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What looking for secrets adds to a 64 KiB call through the gateway. Two Pods take turns, and one is searched. */
class SecretsBench {
    private static final int CALLS = 2000;

    @RegisterExtension
    final Stage stage = new Stage();

    @Test
    void compare() throws Exception {
        int port = stage.tlsOrigin()
                .runs(wire -> {
                    for (dev.toolgate.stage.Message head = wire.head(); head != null; head = wire.head()) {
                        head.readBody(wire.in(), false);
                        wire.send(Origin.OK);
                    }
                })
                .port();
        stage.start(Stage.ALLOW_LIST
                + Stage.guard("")
                + Stage.guard("secrets: {inRequests: Deny}")
                        .replace("name: guard", "name: secrets")
                        .replace("selector: {}", "selector: {matchLabels: {app: builder}}"));
        String line = "The gateway reads each call, and passes on 42 of them.\\n";
        String call = Stage.post(
                        "https://" + Stage.MCP + ":" + port + "/mcp",
                        Stage.call("read_file", "{\"text\":\"" + line.repeat(65_536 / line.length()) + "\"}"))
                .replace("Host: " + Stage.MCP, "Host: " + Stage.MCP + ":" + port);
        List<Wire> pods = List.of(stage.proxy(), stage.proxyFrom(Addresses.parse("127.0.0.2")));
        long[][] nanos = new long[2][CALLS / 2];
        for (Wire pod : pods) {
            pod.socket().setTcpNoDelay(true);
        }
        for (int i = 0; i < 2 * CALLS; i++) {
            long began = System.nanoTime();
            String reply = pods.get(i % 2).ask(call).text();
            nanos[i % 2][i % CALLS / 2] = System.nanoTime() - began; // the second round replaces the warm-up
            assertThat(reply).isEqualTo("ok");
        }
        double plain = com.google.common.math.Quantiles.median().compute(nanos[0]);
        double searched = com.google.common.math.Quantiles.median().compute(nanos[1]);
        System.err.printf(
                "median: %.0f us, searched %.0f us, ratio %.2f%n", plain / 1000, searched / 1000, searched / plain);
    }
}

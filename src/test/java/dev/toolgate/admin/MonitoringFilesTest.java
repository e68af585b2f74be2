package dev.toolgate.admin;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MonitoringFilesTest {
    @RegisterExtension
    final Stage stage = new Stage();

    @ParameterizedTest
    @ValueSource(strings = {"alerts.yaml", "dashboard.json"})
    void everyMetricThatTheyUseIsOneThatTheGatewayServes(String file) throws Exception {
        stage.start(ALLOW_LIST.replace(
                "namespace: agents}", "namespace: agents, annotations: {toolgate.dev/mode: observe}}"));
        stage.inspected(stage.tlsOrigin().port()).ask(post("/mcp", call("delete_record")));
        InetSocketAddress admin = stage.server().adminAddress();
        String served = stage.keep(Wire.on(new Socket(admin.getAddress(), admin.getPort())))
                .ask(head("GET /metrics"))
                .text();

        assertThat(Pattern.compile("toolgate_\\w+")
                        .matcher(Files.readString(Path.of("deploy/monitoring", file)))
                        .results())
                .isNotEmpty()
                .allSatisfy(metric -> assertThat(served).containsPattern("(?m)^" + metric.group() + "[{ ]"));
    }
}

package dev.toolgate.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The shipped alerts, as Prometheus's own tool reads and evaluates them. */
@Tag("peers")
class AlertsTest {
    @RegisterExtension
    final Stage stage = new Stage();

    @ParameterizedTest
    @CsvSource({
        "check, deploy/monitoring/alerts.yaml",
        "check, deploy/monitoring/alerts-kubernetes.yaml",
        "test, src/test/peers/alerts-test.yaml"
    })
    void promtoolIsContent(String verb, String file) throws Exception {
        List<String> command = List.of(
                Program.installed("promtool"),
                verb,
                "rules",
                Path.of(file).toAbsolutePath().toString());
        assertThat(Program.start(stage, Map.of(), command).output()).contains("SUCCESS");
    }
}

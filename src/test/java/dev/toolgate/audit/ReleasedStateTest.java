package dev.toolgate.audit;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.post;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.io.MoreFiles;
import dev.toolgate.cli.Toolgate;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Opens a state folder that 5939e75 wrote for 40 denied calls, of which the last two left a parked and a pending event. Only
 * ca.pem has been touched since: it was signed again with its own key, to last a thousand years.
 */
class ReleasedStateTest {
    private static final Path RELEASED = Path.of("src/test/resources/dev/toolgate/audit/released-state");

    @RegisterExtension
    final Stage stage = new Stage();

    @Test
    void theCaIsReusedTheLogGrowsAndTheEventsAreDelivered() throws Exception {
        Path state = Files.createDirectory(stage.folder().resolve("state"));
        for (Path file : MoreFiles.listFiles(RELEASED)) {
            Files.copy(file, state.resolve(file.getFileName()));
        }
        List<String> before = ids(state);
        assertThat(before).hasSize(40);
        String parked = before.get(38) + "-0";
        String pending = before.get(39) + "-0";
        assertThat(audit("list")).contains(parked, pending, "1 pending, 1 parked");
        Origin receiver = stage.plainOrigin();
        // The events hold the port that their receiver had then, and a time by that clock.
        try (Connection store = DriverManager.getConnection("jdbc:sqlite:" + state.resolve("audit.db"));
                Statement sql = store.createStatement()) {
            sql.execute("UPDATE events SET due = due * 0, request = json_set(request, '$.url', 'http://127.0.0.1:%d/')"
                    .formatted(receiver.port()));
        }

        stage.start(ALLOW_LIST);

        Message answer = stage.tunnel(MCP, stage.tlsOrigin().port())
                .tls(Stage.trusting(RELEASED.resolve("ca.pem")), MCP)
                .ask(post("/mcp", call("delete_record")));
        stage.decision(answer);
        before.add(answer.header("x-toolgate-decision"));
        assertThat(ids(state)).isEqualTo(before);
        await().untilAsserted(() -> assertThat(audit("list")).contains("0 pending, 1 parked"));
        assertThat(audit("resend")).contains("1 queued");
        await().untilAsserted(() -> assertThat(receiver.requests())
                .extracting(event -> event.header("idempotency-key") + " " + event.text())
                .containsOnly(pending + " pending", parked + " parked"));
    }

    private static List<String> ids(Path state) throws IOException {
        List<String> ids = new ArrayList<>();
        LogReader.read(List.of(state.resolve("decisions.jsonl")), record -> ids.add(record.id()), Assertions::fail);
        return ids;
    }

    private String audit(String action) {
        StringWriter text = new StringWriter();
        PrintWriter out = new PrintWriter(text, true);
        Toolgate.run(List.of("audit", "--state=" + stage.folder().resolve("state"), action), Map.of(), out, out);
        return text.toString();
    }
}

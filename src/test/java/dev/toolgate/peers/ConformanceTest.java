package dev.toolgate.peers;

import static dev.toolgate.peers.Peers.installed;
import static dev.toolgate.peers.Peers.script;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.MoreFiles;
import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The official MCP conformance suite cannot tell the gateway from a direct connection. */
@Tag("peers")
class ConformanceTest {
    private static final String SUITE = script("node_modules/@modelcontextprotocol/conformance/dist/index.js");

    /** Every call is judged, and every forwarded request is marked, so none can go around the gateway unseen. */
    private static final String POLICY = Stage.profile("""
            - name: tools
              match: [{domains: ["*"]}]
              actions:
                mcpToolPolicy:
                  rules:
                    - {method: tools/call, toolNames: [delete_record], action: deny}
                    - {method: tools/call, action: allow}
                headerManipulation:
                  set: [{name: x-route, value: gateway}]
            """);

    @RegisterExtension
    final Stage stage = new Stage();

    private final Peers peers = new Peers(stage);

    private record Check(String scenario, String id, String status) {}

    /** Two runs that both broke would agree too, hence the floor. The server lacks the tasks extension, so some fail. */
    @ParameterizedTest
    @CsvSource({"2025-11-25, 60", "2026-07-28, 145"})
    void everyCheckEndsAsItDoesDirectly(String version, int passes) throws Exception {
        stage.start(POLICY);
        Peers.Server alone = peers.serve("conformance-server.js");
        Peers.Server guarded = peers.serve("conformance-server.js");

        Program directRun = peers.direct(suite(alone, version, "direct"));
        Program gatewayRun = peers.sandboxed(suite(guarded, version, "gateway"));
        List<Check> direct = checks(directRun, "direct");
        List<Check> throughGateway = checks(gatewayRun, "gateway");

        assertThat(throughGateway).containsExactlyInAnyOrderElementsOf(direct);
        assertThat(direct).filteredOn(check -> check.status().equals("SUCCESS")).hasSizeGreaterThanOrEqualTo(passes);
        assertThat(guarded.program().lines("route")).containsOnly("gateway");
        assertThat(stage.decision("tool_allowed").path("rule").asString()).isEqualTo("tools");
        // The suite overlooks a failure on a stream that it no longer reads.
        assertThat(stage.decisions()).noneMatch(record -> record.path("status").asInt(0) >= 500);
    }

    /** Some of the suite's checks speak only plain HTTP, and one needs a loopback host. */
    private static String[] suite(Peers.Server server, String version, String results) {
        String url = "http://127.0.0.1:" + server.port() + "/mcp";
        String node = installed("node");
        return new String[] {node, SUITE, "server", "--url", url, "--requirements", version, "-o", results};
    }

    private List<Check> checks(Program suite, String results) throws Exception {
        // The suite exits with 1 if the server fails any scenario.
        assertThat(suite.exitCode()).as("exit code of %s", suite).isIn(0, 1);
        Path folder = stage.folder().resolve(results);
        assertThat(folder).as("results of %s", suite).isDirectory();
        List<Check> checks = new ArrayList<>();
        for (Path run : MoreFiles.listFiles(folder)) {
            String scenario = run.getFileName().toString().replaceAll("^server-|-\\d{4}-\\d\\d-\\d\\dT.*", "");
            for (JsonNode check : JsonMapper.shared().readTree(run.resolve("checks.json"))) {
                checks.add(new Check(
                        scenario,
                        check.path("id").asString(),
                        check.path("status").asString()));
            }
        }
        return checks;
    }
}

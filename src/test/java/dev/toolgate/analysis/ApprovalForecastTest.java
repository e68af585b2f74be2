package dev.toolgate.analysis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ApprovalForecastTest {
    @TempDir
    Path folder;

    @Test
    void explainAndTestSayThatAPersonDecides() throws IOException {
        String policy = "--policy=" + policy("{when: 'args.env == \"prod\"', timeout: 90s}");
        Path table = Files.writeString(folder.resolve("table.yaml"), """
    callers: {agent: {pod: agents/research}}
    cases:
      - {url: "https://mcp.example.com/mcp", tool: delete, arguments: {env: dev}, expect: allowed}
      - {url: "https://mcp.example.com/mcp", tool: delete, arguments: {env: prod}, expect: approval, rule: "guard.tools[0]"}
    """);
        assertThat(Command.run(List.of("test", policy, table.toString())).out()).contains("2 passed, 0 failed");
        Command explained = Command.run(List.of(
                "explain", policy, "--pod=agents/research", "--tool=delete", "--url=https://mcp.example.com/mcp"));
        assertThat(explained.out())
                .as(explained.err())
                .contains("APPROVAL: approval_required (agents/guard, rule guard.tools[0])", "90 seconds");
        assertThat(explained.exit()).isOne();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
    {timeout: 25h}  | must be from 1s to 24h
    {wen: 'true'}   | unknown field
    {when: '1'}     | approval.when
    {when: ''}      | approval.when
    true            | approval
    null            | approval
    """)
    void checkRefusesAMistake(String approval, String complaint) throws IOException {
        Command checked = Command.run(List.of("check", "--policy=" + policy(approval)));
        assertThat(checked.out() + checked.err()).contains("invalid-manifest", complaint);
    }

    private Path policy(String approval) throws IOException {
        return Files.writeString(
                folder.resolve("policy.yaml"),
                Stage.PODS
                        + Stage.guard("tools: [{names: [delete], pin: 'sha256:" + "0".repeat(64) + "', approval: "
                                + approval + "}]"));
    }
}

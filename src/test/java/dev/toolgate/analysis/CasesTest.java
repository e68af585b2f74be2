package dev.toolgate.analysis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Document;
import org.w3c.dom.Element;

class CasesTest {
    private static final String TABLE = """
            callers:
              research: {pod: agents/research}
              intern: {namespace: agents, labels: {app: intern}}
              stranger: {address: 10.0.0.9}
            cases:
              - {caller: research, url: &mcp "https://mcp.example.com/mcp", tool: read_file, arguments: {path: /workspace/a}, expect: allowed}
              - {caller: intern, url: *mcp, tool: read_file, arguments: {path: /etc}, expect: denied, reason: argument_denied}
              - {name: no deleting, caller: research, url: *mcp, tool: delete_record, expect: denied, rule: tools}
              - {caller: research, url: *mcp, tool: read_file, headers: {MCP-Protocol-Version: ""}, expect: denied, reason: unsupported_mcp_version}
              - {caller: research, url: "tcp://mcp.example.com:22", expect: denied, reason: not_inspectable}
              - {caller: stranger, url: "https://other.test", expect: denied, reason: unknown_caller}
            """;

    @TempDir
    Path folder;

    private Desk desk;

    @BeforeEach
    void setUp() throws IOException {
        desk = new Desk(folder).policy(Stage.ALLOW_LIST);
    }

    private Document xml() throws Exception {
        return DocumentBuilderFactory.newDefaultInstance()
                .newDocumentBuilder()
                .parse(folder.resolve("r.xml").toFile());
    }

    @Test
    void aTableThatHoldsPasses() throws IOException {
        desk.policy(Stage.ALLOW_LIST, Desk.GUARD);

        Command run = desk.run("test", desk.write("cases.yaml", TABLE));

        assertThat(run.out() + run.err()).contains("ok       no deleting", "6 passed, 0 failed");
        assertThat(run.exit()).isZero();
    }

    @Test
    void aFailureHasItsLineAndItsExplanationInTextAndXml() throws Exception {
        Command run = desk.run("test", desk.write("cases.yaml", TABLE), "--junit=" + folder.resolve("r.xml"));

        assertThat(run.exit()).isEqualTo(1);
        assertThat(run.out())
                .contains(
                        "cases.yaml:7",
                        "expected denied for argument_denied, but it is allowed: tool_allowed",
                        "5 passed, 1 failed");
        Element suite = (Element) xml().getElementsByTagName("testsuite").item(0);
        assertThat(suite.getAttribute("tests")).isEqualTo("6");
        assertThat(suite.getAttribute("failures")).isEqualTo("1");
        assertThat(suite.getElementsByTagName("failure").item(0).getTextContent())
                .contains("4. What do the rules say?");
    }

    @Test
    void everyErrorOfATableHasItsLineAndAHint() throws IOException {
        String table = TABLE.replace("agents/research", "agents/reserch")
                .replace("caller: intern", "caller: intren")
                .replace("rule: tools", "ruel: tools")
                .replace("reason: not_inspectable", "reason: not_inspectible")
                .replace("https://other.test", "other.test");

        Command run = desk.run("test", desk.write("cases.yaml", table));

        assertThat(run.exit()).isEqualTo(2);
        assertThat(run.out()).isEmpty();
        assertThat(run.err())
                .containsSubsequence(
                        "cases.yaml:2: callers.research.pod",
                        "did you mean agents/research?",
                        "cases.yaml:7: cases[1].caller",
                        "did you mean intern?",
                        "cases.yaml:8: cases[2].ruel",
                        "did you mean rule?",
                        "did you mean not_inspectable?",
                        "cases.yaml:11: cases[5].url: a URL is");
    }

    @Test
    void aTableOrLogWithNothingToTestIsAnError() throws IOException {
        for (String table :
                new String[] {"", "cases: []", "callers: {}", "callers: {a: {address: '::1'}}\ncases: []", "x"}) {
            assertThat(desk.run("test", desk.write("cases.yaml", table)).exit())
                    .as(table)
                    .isEqualTo(2);
        }
        assertThat(desk.run("test", "--replay=" + desk.write("empty", "")).err())
                .contains("nothing to replay");
    }

    @Test
    void aReplayListsWhatIsNowDecidedTheOtherWay() throws IOException {
        desk.record("tool", "read_file", "result", "error", "reason", "origin_timeout");
        String first = desk.record("tool", "delete_record");
        desk.record("tool", "delete_record");
        desk.record("tool", "read_file", "result", "blocked", "reason", "tool_denied");
        desk.record("result", "blocked", "reason", "too_many_streams");
        Files.writeString(Path.of(desk.log()), "{\"id\":\"half", StandardOpenOption.APPEND);

        Command run = desk.run("test", "--replay=" + desk.log());

        assertThat(run.exit()).isEqualTo(1);
        assertThat(run.out())
                .containsSubsequence(
                        "tool delete_record  (2 calls, first " + first,
                        "was allowed, now denied: tool_denied",
                        "was denied, now allowed",
                        "1 unchanged, 3 changed, 0 unknown, 1 skipped");
        assertThat(run.err()).contains("decisions.jsonl:6: passed over an unfinished record");
    }

    @Test
    void aCallThatCannotBeReplayedFailsUnlessThatIsWaived() throws IOException {
        desk.record();

        assertThat(desk.run("test", "--replay=" + desk.log()).exit()).isEqualTo(1);
        Command waived = desk.run("test", "--replay=" + desk.log(), "--ignore-unknown", "--output=json");
        assertThat(waived.exit()).isZero();
        assertThat(waived.json().at("/reports/0/entries/0/status").asString()).isEqualTo("unknown");
    }

    @Test
    void aSandboxsNamesStayTextInXmlAndOnTheTerminal() throws Exception {
        desk.record("tool", "\"/><x>&]]>\0\n\u001b\uffff");

        Command run = desk.run("test", "--replay=" + desk.log(), "--junit=" + folder.resolve("r.xml"));

        String shown = "\"/><x>&]]>\\u0000\\u000a\\u001b\\uffff";
        assertThat(run.out()).contains(shown);
        assertThat(((Element) xml().getElementsByTagName("testcase").item(0)).getAttribute("name"))
                .endsWith(shown);
    }
}

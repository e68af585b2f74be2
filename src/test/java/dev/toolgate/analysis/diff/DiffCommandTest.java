package dev.toolgate.analysis.diff;

import static dev.toolgate.analysis.check.Manifests.MCP;
import static dev.toolgate.analysis.check.Manifests.agent;
import static dev.toolgate.analysis.check.Manifests.rule;
import static dev.toolgate.analysis.diff.Yaml.allow;
import static dev.toolgate.analysis.diff.Yaml.guard;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import dev.toolgate.cli.Toolgate;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class DiffCommandTest {
    private static final String READ = agent(rule("tools", MCP, allow("read_file")));
    private static final String MOVE = READ.replace("read_file", "read_file, move_file");

    @TempDir
    Path folder;

    private record Run(int exit, String out, String err) {
        JsonNode json() {
            return JsonMapper.shared().readTree(out);
        }
    }

    private static Run run(List<String> arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exit = Toolgate.run(arguments, Map.of(), new PrintWriter(out, true), new PrintWriter(err, true));
        return new Run(exit, out.toString(), err.toString());
    }

    /** OLD is a file, and NEW a folder. */
    private Run diff(String before, String after, String... flags) throws IOException {
        Path old = Files.writeString(folder.resolve("old.yaml"), before);
        Path current = Files.createDirectories(folder.resolve("new"));
        Files.writeString(current.resolve("p.yaml"), after);
        return run(Stream.concat(Stream.of("diff", old.toString(), current.toString()), Stream.of(flags))
                .toList());
    }

    @Test
    void theExplainCommandOfAnExampleIsAllowedUnderNewAndDeniedUnderOld() throws IOException {
        Run diff = diff(READ, "\n" + MOVE, "--output", "json", "--deny-unreadable", "--inspect", "all");
        JsonNode found = diff.json().get("looser").get(0);
        List<String> explain = found.get("explain")
                .valueStream()
                .skip(1)
                .map(JsonNode::asString)
                .toList();

        assertThat(diff.exit()).isEqualTo(1);
        assertThat(found.get("lines")
                        .valueStream()
                        .map(line -> line.get("version").asString() + ":" + line.get("line")))
                .containsExactly("old:1", "new:2");
        assertThat(explain).contains("--deny-unreadable=true", "--inspect=all");
        assertThat(run(explain).exit()).isZero();
        assertThat(run(Lists.transform(
                                explain,
                                word -> word.equals(folder.resolve("new").toString())
                                        ? folder.resolve("old.yaml").toString()
                                        : word))
                        .exit())
                .isEqualTo(1);
    }

    @Test
    void aFileSavedWithAMarkAndOtherLineEndsIsTheSamePolicy() throws IOException {
        Run diff = diff(READ, "\uFEFF# a comment\r\n" + READ.replace("\n", "\r\n"));

        assertThat(diff.exit()).isZero();
        assertThat(diff.out()).isEqualTo("0 policies differ. NEW allows no call that OLD refuses.\n");
    }

    @Test
    void sarifPlacesADoubtInTheNewVersion() throws IOException {
        String before = guard("tools: [{require: [{expression: 'args.n < 5'}]}]");
        Run diff = diff(before, before.replace("< 5", "<= 4"), "--output", "sarif");
        JsonNode result = diff.json().at("/runs/0/results/0");

        assertThat(diff.exit()).isEqualTo(3);
        assertThat(result.get("ruleId").asString()).isEqualTo("unknown");
        assertThat(result.at("/message/text").asString()).contains("args.n < 5");
        assertThat(result.at("/locations/0/physicalLocation/artifactLocation/uri")
                        .asString())
                .endsWith("new/p.yaml");
    }

    @Test
    void aToolsNameStaysText() throws IOException {
        String after = READ.replace("read_file", "read_file, \"`` @all <b>it's\\n# $(x) \\e[2J\"");

        assertThat(diff(READ, after, "--output", "markdown").out())
                .contains(
                        "**Looser:** ``` the tool `` @all <b>it's\\u000a# $(x) \\u001b[2J is now allowed on mcp.test ```\n");
        assertThat(diff(READ, after).out()).doesNotContain("\u001b").contains("--tool '`` @all <b>it'\\''s");
    }

    @Test
    void theFlagsOfTheGatewayBearOnTheAnswer() throws IOException {
        String before = Yaml.traffic("{action: allow, to: [{cidr: 10.0.0.0/8}], ports: [{port: 443}]}");
        String after = before.replace("/8}", "/8}, {cidr: 127.0.0.0/8}");

        assertThat(diff(before, after).exit()).isZero();
        assertThat(diff(before, after, "--allow-destination", "127.0.0.5").out())
                .contains("resolves to 127.0.0.5");
    }

    @Test
    void badInputExitsWithItsCause() throws IOException {
        Map<Run, String> causes = Map.of(
                diff(READ, READ.replace("toolNames", "toolName")), "did you mean toolNames?",
                diff("", ""), "holds a policy",
                diff(READ, MOVE, "--max-cases", "0"), "above zero",
                diff(READ, MOVE, "--policy", "other"), "--policy",
                run(List.of(
                                "diff",
                                folder.resolve("absent").toString(),
                                folder.resolve("new").toString())),
                        "absent");

        causes.forEach((run, cause) -> {
            assertThat(run.exit()).as(cause).isEqualTo(2);
            assertThat(run.err()).contains(cause);
        });
    }
}

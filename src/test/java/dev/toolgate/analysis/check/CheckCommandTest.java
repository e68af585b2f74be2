package dev.toolgate.analysis.check;

import static dev.toolgate.analysis.check.Manifests.AGENT;
import static dev.toolgate.analysis.check.Manifests.ALLOW_LIST;
import static dev.toolgate.analysis.check.Manifests.MCP;
import static dev.toolgate.analysis.check.Manifests.OTHER;
import static dev.toolgate.analysis.check.Manifests.POD;
import static dev.toolgate.analysis.check.Manifests.agent;
import static dev.toolgate.analysis.check.Manifests.profile;
import static dev.toolgate.analysis.check.Manifests.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.cli.Toolgate;
import dev.toolgate.stage.Cluster;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class CheckCommandTest {
    private static final String TOOLS = rule("tools", MCP, ALLOW_LIST);
    private static final String SKIP = rule("skip", MCP, "bypass: true");

    @TempDir
    Path folder;

    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();

    private int run(String... arguments) {
        out.getBuffer().setLength(0);
        List<String> all =
                Stream.concat(Stream.of("check"), Stream.of(arguments)).toList();
        return Toolgate.run(all, Map.of(), new PrintWriter(out, true), new PrintWriter(err, true));
    }

    private String file(String yaml) throws IOException {
        return Files.writeString(folder.resolve("my #1.yaml"), yaml).toString();
    }

    private JsonNode json() {
        return JsonMapper.shared().readTree(out.toString());
    }

    @Test
    void everyExampleIsClean() throws IOException {
        try (Stream<Path> examples = Files.list(Path.of("examples"))) {
            assertThat(examples.filter(Files::isDirectory)).isNotEmpty().allSatisfy(example -> {
                assertThat(run(example.toString(), "--output=json"))
                        .as("%s", out)
                        .isZero();
                assertThat(json().get("findings")).isEmpty();
            });
        }
    }

    @Test
    void theManualListsEveryCode() throws IOException {
        assertThat(Files.readString(Path.of("docs/reference/check.md")))
                .contains(Stream.of(Code.values())
                        .map(code -> "| `" + code + "` |")
                        .toList());
    }

    @Test
    void aWarningExitsWithOneAndSaysWhereWhatAndHow() throws IOException {
        String file = file(POD + agent(SKIP, TOOLS));

        assertThat(run(file)).isEqualTo(1);
        assertThat(out.toString())
                .contains(
                        file + ":2: warning [rule-skipped] SecurityProfile team/p",
                        "on mcp.test is forwarded without that tool policy",
                        "Fix:    Narrow",
                        "1 policy and 1 Pod: 1 warning, 2 notes.");
    }

    @Test
    void notesLeaveTheExitCodeAlone() throws IOException {
        assertThat(run(file(agent(TOOLS)))).isZero();
        assertThat(out.toString()).contains("note [no-paths]", "No Pod is known");
    }

    @Test
    void anAnnotationSilencesOnlyItsOwnPolicyAndCodes() throws IOException {
        String quiet =
                profile("quiet, annotations: {toolgate.dev/ignore: 'rule-skipped, no-paths'}", AGENT, SKIP, TOOLS);

        assertThat(run(file(quiet), "--output=json")).isZero();
        assertThat(json().get("silenced").findValuesAsString("code")).containsExactly("rule-skipped", "no-paths");
        assertThat(json().get("findings").findValuesAsString("code")).containsExactly("other-hosts-open");
        assertThat(run(file(quiet + profile("loud", OTHER, SKIP, TOOLS)))).isEqualTo(1);
    }

    @Test
    void everyErrorIsReportedAndNoneCanBeSilenced() throws IOException {
        String broken = TOOLS.replace("toolNames", "toolName").replace("mcp.test", "'a/b'");

        assertThat(run(
                        file(profile("p, annotations: {toolgate.dev/ignore: invalid-manifest}", AGENT, broken)),
                        "--output=json"))
                .isEqualTo(2);
        assertThat(json().get("errors").asInt()).isEqualTo(2);
        assertThat(out.toString()).contains("did you mean toolNames?");
    }

    @Test
    void aPathThatIsNotThereIsAnError() {
        assertThat(run(folder.resolve("absent").toString())).isEqualTo(2);
        assertThat(out.toString()).contains("absent: error [invalid-manifest]");
    }

    @Test
    @Tag("peers")
    void aClusterIsCheckedAsFilesAre() throws Exception {
        try (Cluster cluster = Cluster.start(folder)) {
            cluster.installCrds(Cluster.CRDS);
            cluster.namespace("team");
            String quiet = "p, annotations: {toolgate.dev/ignore: 'no-paths,other-hosts-open'}";
            cluster.apply(profile(quiet, AGENT, SKIP, TOOLS).replace("--- ", "---\n"));

            assertThat(run("--kubernetes", "--kubeconfig=" + cluster.adminKubeconfig(), "--output=json"))
                    .as("%s%s", out, err)
                    .isEqualTo(1);
            assertThat(json().get("findings").findValuesAsString("code")).containsExactly("rule-skipped");
            assertThat(json().at("/findings/0/file").asString()).isEqualTo("SecurityProfile team/p");
        }
    }

    @Test
    void sarifLocatesEachResultAndMarksTheSilenced() throws IOException {
        String file = file(POD + profile("p, annotations: {toolgate.dev/ignore: no-paths}", AGENT, SKIP, TOOLS));

        assertThat(run(file, "--output=sarif")).isEqualTo(1);
        assertThat(json().get("version").asString()).isEqualTo("2.1.0");
        JsonNode results = json().at("/runs/0/results");
        assertThat(results.findValuesAsString("level")).containsExactly("warning", "note", "note");
        assertThat(json().at("/runs/0/tool/driver/rules").findValuesAsString("id"))
                .containsAll(results.findValuesAsString("ruleId"));
        JsonNode location = results.at("/0/locations/0/physicalLocation");
        assertThat(Path.of(URI.create(location.at("/artifactLocation/uri").asString())))
                .hasToString(file);
        assertThat(location.at("/region/startLine").asInt()).isEqualTo(2);
        assertThat(results.findValues("suppressions")).map(JsonNode::size).containsExactly(0, 1, 0);
    }

    @Test
    void textFromAManifestStaysText() throws IOException {
        String file = file(agent(TOOLS.replace("read", "\"*\\e[2J[here](https://a.test){0}\"")));

        assertThat(run(file)).isEqualTo(1);
        assertThat(out.toString()).contains("*\\u001b[2J").doesNotContain("\u001b");
        run(file, "--output=sarif");
        assertThat(out.toString()).contains("[here] (https://a.test){{0}}");
    }
}

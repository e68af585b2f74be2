package dev.toolgate.analysis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ObjectArrays;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.read.ManifestFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LearnTest {
    private Desk desk;

    @BeforeEach
    void setUp(@TempDir Path folder) throws IOException {
        desk = new Desk(folder);
    }

    private Command learn(String... flags) {
        return desk.run(ObjectArrays.concat(new String[] {"learn", desk.log()}, flags, String.class));
    }

    /** Learns from research, and puts the result in force. */
    private String enforce() throws IOException {
        Command run = learn("--pod=agents/research");
        assertThat(run.exit()).as(run.err()).isZero();
        desk.policy(run.out());
        return run.out();
    }

    private int exit(String url, String... flags) {
        return desk.run(ObjectArrays.concat(
                        new String[] {"explain", "--pod=agents/research", "--url=" + url}, flags, String.class))
                .exit();
    }

    @Test
    void whatWasDoneIsGrantedAndWhatWasDeniedIsListed() throws IOException {
        desk.record("tool", "read_file");
        desk.record("tool", "read_file");
        desk.record("tool", "search", "wouldDeny", "tool_denied");
        desk.record("tool", "delete_record", "result", "blocked", "reason", "tool_denied");
        desk.record("tool", "deploy", "pod", "builder");
        desk.record("method", "GET", "host", "docs.test");
        desk.tunnel("git.test", 22);

        String yaml = enforce();

        assertThat(yaml)
                .contains(
                        "- \"read_file\" # 2 calls",
                        "#   mcp.example.com:443, tool delete_record: tool_denied (1 call)");
        assertThat(exit(Desk.URL, "--tool=search")).isZero();
        assertThat(exit("https://docs.test/a")).isZero();
        assertThat(exit("tcp://git.test:22")).isZero();
        assertThat(exit(Desk.URL, "--tool=delete_record")).isEqualTo(1);
        assertThat(exit(Desk.URL, "--tool=deploy")).isEqualTo(1);
        assertThat(exit("https://mcp.example.com/elsewhere", "--tool=deploy")).isEqualTo(1);
        assertThat(exit("https://docs.test/mcp", "--tool=search")).isEqualTo(1);
        assertThat(exit("tcp://git.test:23")).isEqualTo(1);
        assertThat(exit("https://other.test")).isEqualTo(1);
    }

    @Test
    void itsHelpListsNoFlagOfTheEngine() {
        assertThat(learn("--help").out())
                .contains("--policy", "--kubernetes")
                .doesNotContain("--inspect", "--max-body-size", "--allow-destination");
    }

    @Test
    void eachEndpointOfAHostKeepsItsOwnTools() throws IOException {
        desk.record("path", "/git", "tool", "push");
        desk.record("path", "/chat", "tool", "post");
        desk.record("path", "/" + "%41".repeat(150), "tool", "long");

        enforce();

        assertThat(exit("https://mcp.example.com/git", "--tool=push")).isZero();
        assertThat(exit("https://mcp.example.com/git", "--tool=post")).isEqualTo(1);
        assertThat(exit("https://mcp.example.com/" + "%41".repeat(150), "--tool=long"))
                .isZero();
    }

    @Test
    void aFormPostToTheSameHostKeepsWorking() throws IOException {
        desk.record("tool", "read_file");
        desk.record("path", "/token", "wouldDeny", "unreadable_body");

        assertThat(enforce()).contains("tools are limited only at the paths listed");
        assertThat(exit("https://mcp.example.com/token", "--body=grant_type=x")).isZero();
        assertThat(exit(Desk.URL, "--tool=delete_record")).isEqualTo(1);
    }

    @Test
    void aCallThatNoListOfNamesLetsThroughGetsAWarning() throws IOException {
        desk.record("tool", "search", "wouldDeny", "unsupported_mcp_version", "detail", "would deny: no version");

        assertThat(enforce()).contains("this policy denies 1 malformed call (would deny: no version)");
    }

    @Test
    void aSandboxsNamesStayTextAndOneThatWasCutIsNotGranted() throws IOException {
        List<String> names = List.of(
                "",
                " a\n---\nkind: x",
                "\"]}, # \\",
                "*",
                "no",
                "\0\u0085\u2028\u202e\uffff",
                "\ud83d\ude00",
                "r\u0435ad",
                "x ".repeat(120));
        for (String name : names) {
            desk.record("tool", name);
            desk.record("tool", name + "\nspec: {}", "result", "blocked", "reason", "tool_denied");
        }
        desk.record("tool", "long…[9 more]");

        String yaml = enforce();

        ManifestFile file = ManifestFile.ofYaml("learnt", yaml.getBytes(UTF_8));
        assertThat(file.isValid()).as(yaml).isTrue();
        assertThat(file.objects()).hasSize(2);
        SecurityProfile profile = (SecurityProfile) file.objects().get(1);
        assertThat(profile.rules()
                        .get(0)
                        .actions()
                        .mcpToolPolicy()
                        .rules()
                        .get(0)
                        .toolNames())
                .containsExactlyInAnyOrderElementsOf(names);
        assertThat(yaml).contains("the log cut the name short", "r\\u0435ad").doesNotContain("\u202e");
    }

    @Test
    void moreDestinationsThanOneTrafficPolicyHoldsAreSpreadOverSeveral() throws IOException {
        for (int i = 1; i <= 60; i++) {
            desk.tunnel("h" + i + ".test", 443);
            desk.tunnel("2001:db8::7", i);
        }

        assertThat(enforce()).contains("learnt-2");
        assertThat(exit("https://h60.test")).isZero();
        assertThat(exit("tcp://[2001:db8::7]:60")).isZero();
        assertThat(exit("https://h61.test")).isEqualTo(1);
    }

    @Test
    void podsThatAreGoneAreLearntFromOnlyByNameAndNeedASelector() throws IOException {
        desk.record("pod", "job-1", "tool", "search");

        assertThat(learn("--pod=agents/*", "--label=app=job").err()).contains("must be named, such as job-1");
        assertThat(learn("--pod=agents/job-*").err()).contains("give the selector as --label");
        assertThat(learn("--pod=agents/job-*", "--label=app=job", "--output=json")
                        .json()
                        .at("/granted/0/tools/search")
                        .asInt())
                .isEqualTo(1);
        assertThat(learn("--pod=agents/job-*", "--label=app=builder").err()).contains("not chosen: builder");
    }

    @Test
    void aWorkloadsNameChoosesAllItsPodsAndNoOther() throws IOException {
        String pod = "--- {apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: agents, labels: {app: %s}}}\n";
        desk.write(
                "policy/more.yaml",
                pod.formatted("web-1", "web") + pod.formatted("w2", "web") + pod.formatted("web", "other"));
        for (String name : List.of("web-1", "w2", "web", "web-gone")) {
            desk.record("pod", name, "tool", "by_" + name);
        }

        Command run = learn("--pod=agents/web", "--output=json");

        assertThat(run.json().at("/granted/0/tools").propertyNames()).containsExactly("by_w2", "by_web-1");
        assertThat(run.err()).contains("name them with --pod: web-gone");
    }
}

package dev.toolgate.analysis;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ObjectArrays;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class ExplainTest {
    private Desk desk;

    @BeforeEach
    void setUp(@TempDir Path folder) throws IOException {
        desk = new Desk(folder).policy(Stage.ALLOW_LIST);
    }

    private Command explain(String url, String... flags) {
        return desk.run(ObjectArrays.concat(
                new String[] {"explain", "--pod=agents/research", "--url=" + url}, flags, String.class));
    }

    private Command decision(String id, String... flags) {
        return desk.run(ObjectArrays.concat(
                new String[] {"explain", "--decision=" + id, "--decision-log=" + desk.log()}, flags, String.class));
    }

    private static String blockOn(String match) {
        return Stage.profile("- {name: stop, match: [{" + match + "}], actions: {block: {}}}");
    }

    @Test
    void tcpRulesAndCalloutsTakeTheirPlaceInTheChain() throws IOException {
        desk.policy(Stage.profile(
                        "- {name: scan, match: [{domains: ['*']}], actions: {httpCallout: {provider: {name: p}, request: {}}}}")
                + """
          tcpRules:
            - {name: near, action: Allow, match: [{cidrs: [10.0.0.0/8]}]}
            - {name: rest, action: Deny, match: [{}]}
        """);

        assertThat(explain(Desk.URL, "--resolve=mcp.example.com=10.0.0.1").out())
                .containsSubsequence(
                        "rule scan [callout]",
                        "decides    agents/profile, rule near [tcp allow]",
                        "skipped    agents/profile, rule rest",
                        "no callout's provider was asked",
                        "ALLOWED: tcp_allowed");
        assertThat(explain(Desk.URL, "--resolve=mcp.example.com=203.0.113.7").out())
                .contains("no match   agents/profile, rule near", "DENIED with 403: tcp_denied");
        assertThat(explain(Desk.URL).out()).contains("UNKNOWN", "a TCP rule allows some addresses");
    }

    @Test
    void theSandboxOfAnotherPodDoesNotSelectTheCaller() throws IOException {
        desk.policy(Stage.ALLOW_LIST, Stage.OTHER_SANDBOX);

        assertThat(explain(Desk.URL, "--tool=read_file").out())
                .contains("it is about the Pod of its own name")
                .doesNotContain("selects    Sandbox");
    }

    @Test
    void itWalksTheFourQuestionsAndExitsByTheVerdict() throws IOException {
        desk.policy(
                Stage.ALLOW_LIST,
                blockOn("domains: ['*']")
                        .replace("name: profile", "name: builders")
                        .replace("selector: {}", "selector: {matchLabels: {app: builder}}"),
                Desk.traffic("{action: allow, to: [{fqdn: mcp.example.com}]}"));

        Command denied = explain(Desk.URL, "--tool=delete_record");

        assertThat(denied.exit()).isEqualTo(1);
        assertThat(denied.out())
                .containsSubsequence(
                        "POST https://mcp.example.com/mcp, tool delete_record",
                        "selects    SecurityProfile agents/profile",
                        "it wants app=builder, and the Pod has app=research",
                        "reachable  a TrafficPolicy allows it (agents/exits, rule egress.rules[0])",
                        "inspected",
                        "decides    agents/profile, rule tools",
                        "DENIED with 403: tool_denied");
        assertThat(explain(Desk.URL, "--tool=read_file").exit()).isZero();
        assertThat(explain(Desk.URL, "--tool=read_file", "--label=app=builder").out())
                .contains("DENIED with 403: block (agents/builders");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            domains: [other.test]                                | domains     | other.test
            domains: ['*'], ports: [80, 8080]                    | ports       | 80 or 8080
            domains: ['*'], schemes: [https]                     | schemes     | https
            domains: ['*'], methods: [PUT]                       | methods     | PUT
            domains: ['*'], paths: [{value: /admin}]             | paths       | the prefix /admin
            domains: ['*'], headers: [{name: X-Key, value: s3}]  | headers     | a matching x-key
            domains: ['*'], queryParams: [{name: key, value: s3}] | queryParams | a matching key
            """)
    void aRuleThatDoesNotMatchNamesTheField(String match, String field, String wanted) throws IOException {
        desk.policy(blockOn(match));

        JsonNode rule =
                explain("http://mcp.example.com:81/mcp", "--output=json").json().at("/rules/0");

        assertThat(rule.path("state").asString()).isEqualTo("no_match");
        assertThat(rule.at("/mismatches/0/field").asString()).isEqualTo(field);
        assertThat(rule.at("/mismatches/0/wanted").asString()).isEqualTo(wanted);
    }

    @Test
    void anAnswerThatTurnsOnAnAddressAsksForIt() throws IOException {
        desk.policy(Desk.traffic("{action: allow, to: [{cidr: 203.0.113.0/24}]}"));

        assertThat(explain(Desk.URL).exit()).isEqualTo(2);
        assertThat(explain(Desk.URL).out()).contains("UNKNOWN", "what mcp.example.com resolves to");
        assertThat(explain(Desk.URL, "--resolve=mcp.example.com=203.0.113.7").exit())
                .isZero();
        assertThat(explain(Desk.URL, "--resolve=mcp.example.com=198.51.100.7").exit())
                .isEqualTo(1);
    }

    @Test
    void aBareAddressIsJudgedAsTheNameThatResolvesToIt() {
        String url = "https://203.0.113.7/mcp";

        assertThat(explain(url, "--tool=delete_record").out())
                .contains("whether mcp.example.com resolves to 203.0.113.7");
        assertThat(explain(url, "--tool=delete_record", "--resolve=mcp.example.com=203.0.113.7")
                        .exit())
                .isEqualTo(1);
        assertThat(explain(url, "--tool=delete_record", "--resolve=mcp.example.com=203.0.113.8")
                        .exit())
                .isZero();
    }

    @Test
    void noCredentialIsShown() throws IOException {
        desk.policy(Stage.profile("""
                - name: key
                  match: [{domains: [mcp.example.com]}]
                  actions:
                    tokenTransformation:
                      credentialRef: {secret: {name: key}}
                      apiKey: {valueTemplate: 'Bearer {{ .Token }}'}
                """), """
                apiVersion: v1
                kind: Secret
                metadata: {name: key, namespace: agents}
                stringData: {apiKey: hunter2}
                """);

        for (String output : new String[] {"text", "json"}) {
            Command run = explain(Desk.URL + "?key=hunter2", "--header=Cookie: hunter2", "--output=" + output);
            assertThat(run.out() + run.err()).contains("set authorization").doesNotContain("hunter2");
        }
    }

    @Test
    void aPolicyInObserveModeAllowsAndSaysWhatItWouldDo() throws IOException {
        desk.policy(Desk.observing(Stage.ALLOW_LIST));

        Command run = explain(Desk.URL, "--tool=delete_record");

        assertThat(run.exit()).isZero();
        assertThat(run.out())
                .contains(
                        "it only observes",
                        "WOULD BE DENIED but for observe mode: tool_denied (agents/profile, rule tools)");
    }

    @Test
    void aGuardJudgesTheArgumentsThatAreGiven() throws IOException {
        desk.policy(Stage.ALLOW_LIST, Desk.GUARD);

        Command outside = explain(Desk.URL, "--tool=read_file", "--arguments={\"path\": \"/workspace/../etc\"}");
        Command inside = explain(Desk.URL, "--tool=read_file", "--arguments={\"path\": \"/workspace/a\"}");

        assertThat(outside.exit()).isEqualTo(1);
        assertThat(outside.out()).contains("decides    agents/files, rule guard.tools[0]", "only the workspace");
        assertThat(inside.exit()).isZero();
        assertThat(inside.out()).contains("only a running gateway can judge");
    }

    @Test
    void aLoggedDecisionIsFoundInARotatedFileAndAskedAgain() throws IOException {
        String id = desk.record("tool", "delete\u001b[2J");
        Files.move(Path.of(desk.log()), Path.of(desk.log() + ".2"));
        desk.record("tool", "read_file");

        Command run = decision(id);

        assertThat(run.exit()).isEqualTo(1);
        assertThat(run.out())
                .contains("tool delete\\u001b[2J", "was allowed at the time", "Recorded: passthrough", "DENIED")
                .doesNotContain("\u001b");
    }

    @Test
    void whatTheLogDoesNotHoldIsNotGuessed() throws IOException {
        String call = desk.record("tool", "read_file");
        assertThat(decision(call).exit()).isZero();
        assertThat(decision(desk.record()).out()).contains("UNKNOWN", "reads the body");
        assertThat(decision(desk.record("tool", "read_…[9 more]")).out()).contains("UNKNOWN", "reads the body");
        assertThat(decision(desk.record("method", "GET", "path", "/x…[9 more]")).out())
                .contains("UNKNOWN", "cut short");
        assertThat(decision(desk.tunnel(Stage.MCP, 443)).out()).contains("UNKNOWN", "requests inside it");
        String gone = desk.record("pod", "gone", "tool", "read_file");
        assertThat(decision(gone).out()).contains("UNKNOWN", "no longer known");
        assertThat(decision(gone, "--label=app=research").exit()).isZero();

        desk.policy(Desk.GUARD);
        assertThat(decision(call).out()).contains("UNKNOWN", "the call's parameters");
        desk.policy(blockOn("domains: ['*'], headers: [{name: X-Team, value: red}]"));
        assertThat(decision(call).out()).contains("UNKNOWN", "rule stop of agents/profile matches on headers");
    }

    @Test
    void whatTheLogDoesNotHoldIsNoObstacleWhereItCannotMatter() throws IOException {
        String unread = desk.record();

        desk.policy(Desk.observing(Stage.ALLOW_LIST));
        assertThat(decision(unread).exit()).isZero();
        desk.policy(blockOn("domains: ['*'], paths: [{value: /admin}], headers: [{name: X-Team, value: red}]"));
        assertThat(decision(unread).exit()).isZero();
    }

    @Test
    void badInputIsNamed() throws IOException {
        assertThat(desk.run("explain", "--pod=agents/reserch", "--url=" + Desk.URL)
                        .err())
                .contains("did you mean agents/research?");
        assertThat(explain("https://me:hunter2@mcp.example.com/").err())
                .contains("no user name")
                .doesNotContain("hunter2");
        assertThat(explain(Desk.URL, "--tool=a", "--body={}").err()).contains("not both");
        assertThat(explain(Desk.URL, "--tool=a", "--arguments=[").err()).contains("--arguments is not JSON");
        assertThat(explain(Desk.URL, "--kubernetes").err()).contains("takes the place of --policy");
        desk.record();
        assertThat(decision("other").err()).contains("no decision other in");
        desk.write("decisions.jsonl", "starting\n{\"id\": \"a\"}\n");
        assertThat(decision("a").err()).contains("decisions.jsonl:2: not a decision: it has no result");
    }
}

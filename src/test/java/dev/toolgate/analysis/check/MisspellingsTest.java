package dev.toolgate.analysis.check;

import static dev.toolgate.analysis.check.Manifests.AGENT;
import static dev.toolgate.analysis.check.Manifests.ALLOW_LIST;
import static dev.toolgate.analysis.check.Manifests.MCP;
import static dev.toolgate.analysis.check.Manifests.POD;
import static dev.toolgate.analysis.check.Manifests.agent;
import static dev.toolgate.analysis.check.Manifests.guard;
import static dev.toolgate.analysis.check.Manifests.profile;
import static dev.toolgate.analysis.check.Manifests.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.policy.input.EngineOptions;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MisspellingsTest {
    private static final String PROFILE = agent(rule("tools", MCP, ALLOW_LIST));

    /** Each finding that offers a spelling, as its object and that spelling. */
    private static List<String> suggestions(String yaml) {
        return Manifests.check(yaml, EngineOptions.DEFAULTS)
                .json()
                .get("findings")
                .valueStream()
                .filter(finding -> finding.get("message").asString().contains("did you mean"))
                .map(finding -> finding.get("object").asString()
                        + finding.get("message").asString().replaceAll(".*did you mean", ""))
                .toList();
    }

    private static String app(String value) {
        return "selector: {matchLabels: {app: " + value + "}}";
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "tools: [{names: [raed], require: [{expression: 'true', message: m}]}]",
                "tools: [{names: [read, raed], rateLimit: {calls: 1, per: 1m}}]",
                "tools: [{names: [Read], approval: {}}]",
                "tools: [{names: [reed], marks: [private]}]",
                "tools: [{names: [red], pin: 'sha256:0000000000000000000000000000000000000000000000000000000000000000'}]",
                "secrets: {inRequests: Deny, exceptTools: [reads]}"
            })
    void everyFieldThatNamesAToolGetsItsSpelling(String field) {
        assertThat(suggestions(PROFILE + guard("g", AGENT + ", " + field, MCP)))
                .containsExactly("ToolGuard team/g read?");
    }

    @ParameterizedTest
    @CsvSource({
        "mcp.example.com, mcp.exmaple.com, mcp.example.com",
        "mcp.example.com, mcp.example.co, mcp.example.com",
        "mcp.example.com, mcp-example.com, mcp.example.com",
        "*.example.com, mcp.exampel.com, mcp.example.com",
        "mcp.example.com, *.exampe.com, *.example.com"
    })
    void aGuardsHostIsComparedWithNamesAndWildcards(String named, String written, String meant) {
        String profile = agent(
                rule("tools", "domains: ['" + named + "']", ALLOW_LIST), rule("rest", "domains: ['*']", "block: {}"));

        assertThat(suggestions(profile + guard("g", AGENT, "domains: ['" + written + "']")))
                .containsExactly("ToolGuard team/g " + meant + "?");
    }

    @Test
    void aKeyAValueAndANamespaceEachGetTheirSpelling() {
        assertThat(suggestions(PROFILE
                        + guard("key", AGENT.replace("app", "ap"), MCP)
                        + guard("value", app("Agent"), MCP)
                        + guard("g, namespace: teams", AGENT, MCP)
                        + guard(
                                "in",
                                "selector: {matchExpressions: [{key: app, operator: NotIn, values: [agen]}]}",
                                MCP)))
                .containsExactlyInAnyOrder(
                        "ToolGuard team/key app?",
                        "ToolGuard team/value agent?",
                        "ToolGuard teams/g team?",
                        "ToolGuard team/in agent?");
    }

    @Test
    void aPodSettlesWhichOfTwoNamesIsRight() {
        String both = PROFILE + profile("q", app("agnet"));

        assertThat(suggestions(both)).hasSize(2);
        assertThat(suggestions(both + guard("g", app("agnet"), MCP) + POD))
                .containsExactly("SecurityProfile team/q agent?", "ToolGuard team/g agent?");
    }

    @Test
    void aMarkGetsItsSpelling() {
        String leaves = guard("g", AGENT + ", tools: [{marks: [private]}]", MCP);

        for (String key : List.of("mark.toolgate.dev/privat", "marks.toolgate.dev/private")) {
            assertThat(suggestions(leaves + profile("p", "selector: {matchLabels: {" + key + ": 'true'}}")))
                    .containsExactly("SecurityProfile team/p mark.toolgate.dev/private?");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "team-a, team-b",
        "poola, poolb",
        "team, team-a",
        "agent-1, agent-2",
        "agent-1, agent-10",
        "agent-12, agent-21",
        "agent, agent2",
        "v1, v2",
        "us-east, us-west",
        "shop-eu, shop-es",
        "us-east-1a, us-east-1f",
        "internal, external",
        "trusted, untrusted",
        "reader, leader",
        "cpu, gpu"
    })
    void ordinarySiblingsAreNoMisspelling(String one, String other) {
        assertThat(suggestions(profile("p", app(one), rule("tools", "domains: [" + one + ".test]", ALLOW_LIST))
                        + guard("g", app(other), "domains: [" + other + ".test]")
                        + profile("p, namespace: " + one, AGENT)
                        + guard("g, namespace: " + other, AGENT, MCP)))
                .isEmpty();
    }

    @Test
    void oneTypoIsFoundAmongAThousandSiblings() {
        String fleet = IntStream.range(0, 1000)
                .mapToObj(i -> profile("p" + i, app("agent-" + i)))
                .collect(Collectors.joining());

        assertThat(suggestions(fleet + guard("g", app("agnet-417"), MCP)))
                .containsExactly("ToolGuard team/g agent-417?");
    }
}

package dev.toolgate.analysis.check;

import static dev.toolgate.analysis.check.Manifests.AGENT;
import static dev.toolgate.analysis.check.Manifests.MCP;
import static dev.toolgate.analysis.check.Manifests.codes;
import static dev.toolgate.analysis.check.Manifests.profile;
import static dev.toolgate.analysis.check.Manifests.rule;
import static dev.toolgate.analysis.check.Mistakes.DENY_LIST;
import static dev.toolgate.analysis.check.Mistakes.KEY;
import static dev.toolgate.analysis.check.Mistakes.mistakes;
import static dev.toolgate.analysis.check.Mistakes.secret;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.analysis.check.Mistakes.Mistake;
import dev.toolgate.mcp.BodyLimits;
import dev.toolgate.policy.input.EngineOptions;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class MistakesTest {
    @ParameterizedTest
    @MethodSource("dev.toolgate.analysis.check.Mistakes#mistakes")
    void aMistakeIsFlaggedAndItsNearMissesAreNot(Mistake mistake) {
        assertThat(codes(mistake.flagged())).containsOnlyOnce(mistake.code().toString());
        for (String nearMiss : mistake.nearMisses()) {
            assertThat(codes(nearMiss))
                    .as(nearMiss)
                    .doesNotContain(mistake.code().toString());
        }
    }

    @Test
    void everyWarningAndNoteHasAnExampleWithANearMiss() {
        assertThat(mistakes().filter(mistake -> !mistake.nearMisses().isEmpty()).map(Mistake::code))
                .containsAll(Stream.of(Code.values())
                        .filter(code -> code.level != Level.ERROR)
                        .toList());
    }

    @Test
    void theRulesOfASandboxAreAboutItsOwnPodOnly() {
        String sandbox = """
                --- {apiVersion: agents.kruise.io/v1alpha1, kind: Sandbox, metadata: {name: %s, annotations: {
                  agents.kruise.io/security-rules: '[{"name": "r", "match": [{"domains": ["*"]}], "actions": %s}]'}}}
                """;
        String block = sandbox.formatted("b", "{\"block\": {}}");

        assertThat(codes(sandbox.formatted("a", "{\"bypass\": true}") + block)).isEmpty();
        assertThat(codes(Manifests.global("g", Manifests.OTHER, rule("r", MCP, "bypass: true")) + block))
                .containsExactly("rule-skipped");
    }

    @Test
    void theGatewaysFlagsAreTakenIntoAccount() {
        String yaml = DENY_LIST
                + profile("k", AGENT, rule("key", MCP, KEY.replace("name: key", "name: key, namespace: far")))
                + secret("far", "apiKey");
        EngineOptions flags =
                new EngineOptions(false, false, true, null, BodyLimits.DEFAULTS, Set.of("far"), null, Set.of());

        assertThat(codes(yaml)).contains("deny-list", "missing-secret").doesNotContain("no-paths");
        assertThat(codes(yaml, flags))
                .doesNotContain("deny-list", "missing-secret")
                .contains("no-paths");
    }
}

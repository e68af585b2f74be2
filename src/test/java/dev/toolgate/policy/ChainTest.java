package dev.toolgate.policy;

import static dev.toolgate.policy.Policies.get;
import static dev.toolgate.policy.Policies.object;
import static dev.toolgate.policy.Policies.policy;
import static dev.toolgate.policy.Policies.profile;
import static dev.toolgate.policy.Policies.request;
import static dev.toolgate.policy.Policies.rule;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Body;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.proxy.http.LocalReply;
import java.io.InputStream;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChainTest {
    private static final String HOST = "domains: [a.test]";
    private static final String STAMP =
            rule("stamp", "domains: ['*']", "headerManipulation: {set: [{name: a, value: é}], remove: [b]}");
    private static final List<HeaderChange> STAMPED = List.of(new HeaderChange("a", "Ã©"), new HeaderChange("b", null));
    private static final String BYPASS = rule("bypass", HOST, "bypass: true");
    private static final String BLOCK = rule("block", HOST, "block: {statusCode: 451, body: closed}");

    @Test
    void profilesRunByPriorityThenAgeThenNameThenNamespace() {
        String old = ", creationTimestamp: '2025-01-01T00:00:00Z'";
        String young = ", creationTimestamp: '2026-01-01T00:00:00Z'";
        CallerPolicy policy = policy(stamping("GlobalSecurityProfile", "name: late", 2000, "6")
                + stamping("GlobalSecurityProfile", "name: a" + young, 1000, "5")
                + stamping("SecurityProfile", "namespace: team, name: b" + old, 1000, "4")
                + stamping("SecurityProfile", "namespace: team, name: d", 1000, "3")
                + stamping("GlobalSecurityProfile", "name: d", 1000, "2")
                + stamping("SecurityProfile", "namespace: team, name: c", 1000, "1")
                + stamping("SecurityProfile", "namespace: team, name: z" + young, 0, "0")
                + stamping("SecurityProfile", "namespace: elsewhere, name: a", 0, "never"));

        assertThat(get(policy, "a.test", "/").changes())
                .extracting(HeaderChange::value)
                .containsExactly("0", "1", "2", "3", "4", "5", "6");
    }

    @Test
    void bypassKeepsEarlierHeaderChangesAndSkipsTheRest() {
        Judged judged = match(STAMP, BYPASS, allowing("tools", "read"), BLOCK).apply(Body.EMPTY);

        assertThat(judged.neededBody()).isFalse();
        assertThat(judged.decision())
                .isEqualTo(Decision.of(Result.MUTATED, Reason.BYPASS, null).withRule(ref("bypass")));
        assertThat(judged.changes()).isEqualTo(STAMPED);
    }

    @Test
    void bypassRunsFirstWithinARule() {
        Judged judged = match(rule("r", HOST, "block: {}, headerManipulation: {remove: [a]}, bypass: true"))
                .apply(Body.EMPTY);
        assertThat(judged.decision().result()).isEqualTo(Result.BYPASSED);
    }

    @Test
    void blockAnswersAndDropsEarlierChanges() {
        Judged judged = match(STAMP, BLOCK, allowing("tools", "read"), BYPASS).apply(Body.EMPTY);

        assertThat(judged.neededBody()).isFalse();
        assertThat(judged.decision())
                .isEqualTo(Decision.of(Result.BLOCKED, Reason.BLOCK, null).withRule(ref("block")));
        assertThat(judged.answer()).isEqualTo(LocalReply.text(451, "closed"));
    }

    @Test
    void anAllowedCallNamesItsToolPolicyAndCarriesTheChanges() {
        Judged judged = match(allowing("tools", "read"), STAMP).apply(call("read"));

        assertThat(judged.decision())
                .isEqualTo(new Decision(
                        Result.MUTATED,
                        Reason.TOOL_ALLOWED,
                        null,
                        ref("tools"),
                        new McpCall("tools/call", "read"),
                        null));
        assertThat(judged.changes()).isEqualTo(STAMPED);
    }

    @ParameterizedTest
    @CsvSource({"write, first, TOOL_DENIED", "list, second, TOOL_DENIED", "read, block, BLOCK"})
    void anAllowIsNotTheEndAndTheFirstRefusalAnswers(String tool, String rule, Reason reason) {
        Judged judged = match(allowing("first", "read, list"), allowing("second", "read"), BLOCK)
                .apply(call(tool));

        assertThat(judged.forwards()).isFalse();
        assertThat(judged.reason()).isEqualTo(reason);
        assertThat(judged.rule()).isEqualTo(ref(rule));
        assertThat(judged.decision().mcp().tool()).isEqualTo(tool);
    }

    @Test
    void aLaterBypassDoesNotExcuseADeniedCall() {
        assertThat(match(allowing("tools", "read"), BYPASS).apply(call("write")).reason())
                .isEqualTo(Reason.TOOL_DENIED);
    }

    @Test
    void moreToolPoliciesDoNotReadTheBodyMoreOften() {
        assertThat(timesOpened(match(allowing("a", "read"), allowing("b", "read"), allowing("c", "read"))))
                .isEqualTo(timesOpened(match(allowing("a", "read"))));
    }

    @Test
    void aBodyPastTheLimitNamesTheRuleThatNeededIt() {
        Judged judged = match(STAMP, allowing("tools", "read")).apply(Body.of(new byte[33 << 20]));

        assertThat(judged.answer().status()).isEqualTo(413);
        assertThat(judged.rule()).isEqualTo(ref("tools"));
    }

    @Test
    void aRuleRunsOnceHoweverManyOfItsEntriesMatch() {
        String twice = "domains: [a.test, '*.test']}, {domains: ['*']";
        assertThat(match(rule("r", twice, "headerManipulation: {remove: [a]}"))
                        .apply(Body.EMPTY)
                        .changes())
                .hasSize(1);
    }

    @Test
    void matchingNeverSeesAnEarlierRulesChanges() {
        String onStamp = rule("r", HOST + ", headers: [{name: a, value: é}]", "block: {}");
        assertThat(match(STAMP, onStamp).apply(Body.EMPTY).rule()).isEqualTo(ref("stamp"));
    }

    private static int timesOpened(Function<Body, Judged> judge) {
        Body call = call("read");
        AtomicInteger opened = new AtomicInteger();
        Judged judged = judge.apply(new Body() {
            @Override
            public long size() {
                return call.size();
            }

            @Override
            public InputStream open() {
                opened.incrementAndGet();
                return call.open();
            }
        });
        assertThat(judged).isNotNull();
        return opened.get();
    }

    private static Function<Body, Judged> match(String... rules) {
        return body -> Judged.of(
                policy(profile(rules)), request("POST", "a.test", "/mcp", "MCP-Protocol-Version", "2025-11-25"), body);
    }

    private static String allowing(String name, String tools) {
        return rule(
                name,
                HOST,
                "mcpToolPolicy: {rules: [{method: tools/call, toolNames: [" + tools + "], action: allow}]}");
    }

    private static String stamping(String kind, String metadata, int priority, String value) {
        String rule = rule("r", HOST, "headerManipulation: {set: [{name: a, value: " + value + "}]}");
        return object(kind, metadata, "selector: {}, priority: " + priority + ", rules: [" + rule + "]");
    }

    private static Body call(String tool) {
        return Body.of(("{\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"" + tool + "\"}}").getBytes(UTF_8));
    }

    private static RuleRef ref(String rule) {
        return new RuleRef("team/p", rule);
    }
}

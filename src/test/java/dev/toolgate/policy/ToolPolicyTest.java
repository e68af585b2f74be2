package dev.toolgate.policy;

import static dev.toolgate.mcp.Bodies.call;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Strings;
import dev.toolgate.mcp.Bodies;
import dev.toolgate.mcp.BodyLimits;
import dev.toolgate.mcp.McpReader;
import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import dev.toolgate.net.HopByHop;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Denial;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.profile.ToolPolicy;
import dev.toolgate.policy.profile.ToolPolicy.ToolRule;
import dev.toolgate.proxy.http.LocalReply;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class ToolPolicyTest {
    private static final LocalReply DENIAL = LocalReply.text(451, "no");
    private static final String VERSION = "MCP-Protocol-Version";
    private static final List<ToolRule> RULES = List.of(
            new ToolRule("resources/read", Set.of(), false),
            new ToolRule("tools/call", Set.of("read", "查询"), true),
            new ToolRule("tools/call", Set.of("read", "write"), false));
    private static final ToolPolicy ALLOW_LIST = new ToolPolicy(RULES, false, false, ToolPolicyTest::no);
    private static final ToolPolicy DENY_LIST = new ToolPolicy(RULES, true, false, ToolPolicyTest::no);
    private static final EngineOptions STRICT =
            new EngineOptions(false, false, true, "2025-03-26", new BodyLimits(200, 10), Set.of(), null, Set.of());

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            # body, or <tool> for a call | headers | under an allow-list | under a deny-list
            ``                              |                                      | RULES_PASSED        | RULES_PASSED
            <read>                          |                                      | TOOL_ALLOWED        | TOOL_ALLOWED
            <write>                         |                                      | TOOL_DENIED         | TOOL_DENIED
            <Read>                          |                                      | TOOL_DENIED         | TOOL_ALLOWED
            {'method':'resources/read'}     |                                      | RULES_PASSED        | RULES_PASSED
            {'id':1,'result':{}}            |                                      | RULES_PASSED        | RULES_PASSED
            {'Name':'a','Method':'GET'}     |                                      | RULES_PASSED        | RULES_PASSED
            a=b                             |                                      | UNREADABLE_BODY     | RULES_PASSED
            {'method':'tools/call'}         |                                      | UNREADABLE_BODY     | RULES_PASSED
            {'Method':'tools/call'}         |                                      | AMBIGUOUS_CALL      | AMBIGUOUS_CALL
            <read>                          | Mcp-Param-A 1 mcp-param-a 1          | AMBIGUOUS_CALL      | AMBIGUOUS_CALL
            [<read>]                        |                                      | UNREADABLE_BODY     | RULES_PASSED
            [<read>,1,<write>]              |                                      | TOOL_DENIED         | TOOL_DENIED
            [{'Method':'tools/call'}]       |                                      | AMBIGUOUS_CALL      | AMBIGUOUS_CALL
            [<read>]                        | Mcp-Method ping                      | MCP_HEADER_MISMATCH | MCP_HEADER_MISMATCH
            <查询>                          | Mcp-Name =?base64?5p+l6K+i?=         | TOOL_ALLOWED        | TOOL_ALLOWED
            <read>                          | Mcp-Method tools/call Mcp-Name read  | TOOL_ALLOWED        | TOOL_ALLOWED
            {'method':'tasks/get','params':{'taskId':'t'}}    | Mcp-Name t         | RULES_PASSED        | RULES_PASSED
            {'method':'resources/read','params':{'uri':'u'}}  | Mcp-Name u         | RULES_PASSED        | RULES_PASSED
            ``                              | Upgrade websocket                    | UNREADABLE_BODY     | RULES_PASSED
            <read>                          | Upgrade h2c,websocket                | UNREADABLE_BODY     | RULES_PASSED
            <write>                         | Upgrade websocket                    | TOOL_DENIED         | TOOL_DENIED
            <read>                          | Upgrade h2c                          | TOOL_ALLOWED        | TOOL_ALLOWED
            """)
    void theFirstRowThatFitsApplies(String template, String headers, Reason allowList, Reason denyList) {
        String body = template.replaceAll("<(.*?)>", call("$1"));
        String[] sent = (VERSION + " 2025-11-25 " + Strings.nullToEmpty(headers))
                .strip()
                .split(" ", -1);
        Map.of(ALLOW_LIST, allowList, DENY_LIST, denyList).forEach((policy, reason) -> {
            Judged verdict = judge(policy, EngineOptions.DEFAULTS, body, sent);
            boolean continues = reason == Reason.RULES_PASSED || reason == Reason.TOOL_ALLOWED;
            assertThat(verdict.reason()).isEqualTo(reason);
            assertThat(verdict.answer()).isEqualTo(continues ? null : DENIAL);
        });
    }

    @ParameterizedTest
    @CsvSource({
        "Mcp-Method, tools/list",
        "Mcp-Name, Read",
        "Mcp-Name, =?base64?d3JpdGU=?=",
        "Mcp-Name, =?base64?*?=",
        "Mcp-Name, =?base64?="
    })
    void aHeaderThatDisagreesGetsTheProtocolsError(String header, String value) {
        LocalReply answer =
                judge(DENY_LIST, STRICT, call("read"), header, value).answer();
        JsonNode error = JsonMapper.shared().readTree(answer.body());
        assertThat(answer.status()).isEqualTo(400);
        assertThat(error.at("/error/code").intValue()).isEqualTo(-32020);
        assertThat(error.at("/error/message").stringValue()).contains(header);
    }

    @ParameterizedTest
    @ValueSource(strings = {"7", "\"7\"", "\"a\\\"\\n\"", "null"})
    void theErrorEchoesTheIdWithItsType(String id) {
        LocalReply answer = judge(DENY_LIST, STRICT, "{'id':" + id + "}", "Mcp-Method", "ping")
                .answer();
        assertThat(JsonMapper.shared().readTree(answer.body()).get("id")).hasToString(id);
    }

    @Test
    void aMissingOrUnknownVersionFollowsItsOwnAction() {
        ToolPolicy passing = new ToolPolicy(RULES, false, true, ToolPolicyTest::no);
        for (String[] headers : new String[][] {{}, {VERSION, "1999-01-01"}}) {
            assertThat(judge(DENY_LIST, EngineOptions.DEFAULTS, call("read"), headers))
                    .returns(Reason.UNSUPPORTED_MCP_VERSION, Judged::reason)
                    .returns(DENIAL, Judged::answer);
            assertThat(judge(passing, EngineOptions.DEFAULTS, call("write"), headers)
                            .answer())
                    .isNull();
        }
    }

    @Test
    void anAssumedVersionStandsInOnlyForAMissingOne() {
        assertThat(judge(ALLOW_LIST, STRICT, call("read")).decision())
                .isEqualTo(Decision.of(Result.PASSTHROUGH, Reason.TOOL_ALLOWED, null)
                        .withCall(new McpCall("tools/call", "read")));
        assertThat(judge(ALLOW_LIST, STRICT, call("read"), VERSION, "1999-01-01")
                        .answer())
                .isEqualTo(DENIAL);
    }

    @Test
    void denyUnreadableOverrulesTheDefault() {
        assertThat(judge(DENY_LIST, STRICT, "{").answer()).isEqualTo(DENIAL);
    }

    @Test
    void aRuleWithNoNamesCoversEveryTool() {
        ToolPolicy any =
                new ToolPolicy(List.of(new ToolRule("tools/call", Set.of(), true)), false, false, ToolPolicyTest::no);
        assertThat(judge(any, STRICT, call("anything")).reason()).isEqualTo(Reason.TOOL_ALLOWED);
    }

    @Test
    void aBodyOverTheLimitIsToldTheLimitAndItsFlag() {
        LocalReply answer = judge(DENY_LIST, STRICT, call("x".repeat(200))).answer();
        assertThat(answer.status()).isEqualTo(413);
        assertThat(answer.body()).contains("200 bytes", "--max-body-size");
    }

    @Test
    void anEndlessKeyIsRefusedRatherThanTakenForUnreadable() {
        String body = "{'" + "k".repeat(BodyLimits.MAX_KEY_LENGTH + 1) + "':1}";
        LocalReply answer = judge(DENY_LIST, EngineOptions.DEFAULTS, body).answer();
        assertThat(answer.status()).isEqualTo(413);
        assertThat(answer.body()).contains("1048576 characters");
    }

    private static Judged judge(ToolPolicy policy, EngineOptions options, String body, String... sent) {
        Headers headers = Headers.of(sent);
        Request request = new Request(
                "POST",
                "https",
                Authority.parse("a.test:443"),
                "/",
                headers,
                HopByHop.ofRequest(headers, body.isEmpty()).asksToUpgrade());
        ParsedBody parsed = McpReader.read(headers, Body.of(Bodies.json(body)), options.bodyLimits(), null);
        return new Judged(policy.judge(parsed, request, options), Known.NOTHING);
    }

    private static Denial no(String detail) {
        return new Denial.Verbatim(451, "no");
    }
}

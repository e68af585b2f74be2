package dev.toolgate.policy;

import static dev.toolgate.policy.Policies.object;
import static dev.toolgate.policy.Policies.policy;
import static dev.toolgate.policy.Policies.profile;
import static dev.toolgate.policy.Policies.request;
import static dev.toolgate.policy.Policies.rule;
import static dev.toolgate.stage.Stage.call;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.mcp.ListKind;
import dev.toolgate.net.Body;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.TunnelPlan;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.guard.ListPolicy;
import dev.toolgate.policy.input.Destination;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.state.Effect;
import dev.toolgate.proxy.http.LocalReply;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GuardTest {
    private static final String ON_MCP = "domains: [mcp.test]";
    private static final String ALLOW_LIST = profile(rule(
            "tools",
            ON_MCP,
            "mcpToolPolicy: {rules: [{method: tools/call, toolNames: [read, fetch], action: allow}]}"));

    private static final Request POST = request("POST", "mcp.test", "/mcp", "MCP-Protocol-Version", "2025-11-25");

    private static String guard(String spec) {
        return object("GlobalToolGuard", "name: g", "selector: {}, match: [{" + ON_MCP + "}], " + spec);
    }

    private static String requiring(String expression) {
        return guard("tools: [{require: [{expression: '" + expression + "', message: no way}]}]");
    }

    private static String message(String method, String params) {
        return "{\"jsonrpc\":\"2.0\",\"id\":\"7\",\"method\":\"" + method + "\",\"params\":" + params + "}";
    }

    private Judged send(CallerPolicy policy, String body) {
        return Judged.of(policy, POST, Body.of(body.getBytes(UTF_8)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            pathWithin(args.path, "/workspace") | {"path":"/workspace/a/../b"}                    | no_rule_matched
            pathWithin(args.path, "/workspace") | {"path":"/workspace","other":{"a":1,"A":[2]}}   | no_rule_matched
            pathWithin(args.path, "/workspace") | {"path":"/workspace/../etc"}                    | argument_denied
            pathWithin(args.path, "/workspace") | {"path":"/workspace/%252e%252e/etc"}            | argument_denied
            pathWithin(args.path, "/workspace") | {"path":"/workspace/..\\\\etc"}                 | argument_denied
            pathWithin(args.path, "/workspace") | {"path":"/etc/passwd\\u0000/../../workspace/a"} | argument_denied
            pathWithin(args.path, "/workspace") | {"path":"/workspace-old/a"}                     | argument_denied
            pathWithin(args.path, "/workspace") | {"path":"workspace/a"}                          | argument_denied
            pathWithin(args.path, "/workspace") | {"path":["/workspace/a"]}                       | argument_denied
            pathWithin(args.path, "/workspace") | {}                                              | argument_denied
            pathWithin(args.path, "/workspace") | {"path":"/etc","path":"/workspace"}             | ambiguous_call
            pathWithin(args.path, "/workspace") | {"path":"/workspace","Path":"/etc"}             | ambiguous_call
            pathWithin(args.path, "/workspace") | {"path":"/workspace","x":[{"a":1,"a":2}]}       | ambiguous_call
            pathWithin(args.path, "/workspace") | {"path":"/workspace"},"Arguments":{}            | ambiguous_call
            pathWithin(args.path, "/workspace") | "/workspace"                                    | ambiguous_call
            !has(args.options.force)            | {"options":{"FORCE":true}}                      | ambiguous_call
            !("force" in args)                  | {"Force":true}                                  | ambiguous_call
            !("force" in args)                  | {"force":null}                                  | argument_denied
            args.all(k, k != "force")           | {"forcE":true}                                  | ambiguous_call
            args.opts.all(k, k != "force")      | {"opts":{"Force":true}}                         | ambiguous_call
            args["n"] <= 10 && args.x == null   | {"n":9.5,"x":null}                              | no_rule_matched
            args.n <= 10                        | {"n":1e2}                                       | argument_denied
            hostWithin(args.url, "example.com") | {"url":"https://API.example.com.:8443/a?b=@c"}  | no_rule_matched
            hostWithin(args.url, "example.com") | {"url":"https://notexample.com/"}               | argument_denied
            hostWithin(args.url, "example.com") | {"url":"https://example.com@evil.test/"}        | argument_denied
            hostWithin(args.url, "example.com") | {"url":"https://evil.test\\\\.example.com/"}    | argument_denied
            hostWithin(args.url, "example.com") | {"url":"https://evil.test#.example.com"}        | argument_denied
            urlHost(args.url) != "evil.test"    | {"url":"https://x@evil.test/"}                  | argument_denied
            tool == "read" && pod.labels.app == "agent" && request.path == "/mcp" | {}            | no_rule_matched
            """)
    void argumentsAreJudgedAsAnyServerCouldReadThem(String expression, String arguments, String reason) {
        assertThat(send(policy(requiring(expression)), call("read", arguments))
                        .reason()
                        .code())
                .isEqualTo(reason);
    }

    @Test
    void anArgumentThatNoRuleReadsMayBeHugeButOneThatIsReadMayNot() {
        String huge = "{\"path\":\"/w\",\"content\":\"" + "x".repeat(3 << 20) + "\"}";

        assertThat(send(policy(requiring("args.path == \"/w\"")), call("write", huge))
                        .forwards())
                .isTrue();
        assertThat(send(policy(requiring("!args.content.contains(\"y\")")), call("write", huge))
                        .decision()
                        .detail())
                .contains("over the limit");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            resources/read       | {"uri":"file:///w/a"}                                             | no_rule_matched
            resources/read       | {"uri":"file:///etc"}                                             | resource_denied
            resources/read       | {"uri":"file:///w/%2E%2E/etc"}                                    | resource_denied
            resources/read       | {"uri":"file:///w/.\\t./etc"}                                     | resource_denied
            resources/read       | {"uri":["file:///w/a"]}                                           | resource_denied
            resources/read       | {"uri":"file:///w/a","URI":"file:///etc"}                         | ambiguous_call
            resources/subscribe  | {"uri":"file:///etc"}                                             | resource_denied
            subscriptions/listen | {"notifications":{"toolsListChanged":true}}                       | no_rule_matched
            subscriptions/listen | {"notifications":{"resourceSubscriptions":["file:///w/a","db:"]}} | resource_denied
            prompts/get          | {"name":"summarise"}                                              | no_rule_matched
            prompts/get          | {"name":"other"}                                                  | prompt_denied
            completion/complete  | {"ref":{"type":"ref/prompt","name":"summarise"}}                  | no_rule_matched
            completion/complete  | {"ref":{"type":"ref/prompt","name":"other"}}                      | prompt_denied
            completion/complete  | {"ref":{"type":"ref/resource","uri":"file:///w/{path}"}}          | no_rule_matched
            completion/complete  | {"ref":{"type":"ref/resource","uri":"file:///{path}"}}            | resource_denied
            ping                 | {},"method":"resources/read"                                      | ambiguous_call
            tools/call           | {"name":12}                                                       | unreadable_body
            """)
    void resourcesAndPromptsFollowTheirLists(String method, String params, String reason) {
        CallerPolicy policy = policy(guard("resources: {allow: ['file:///w/*']}, prompts: {allow: [summarise]}"));

        assertThat(send(policy, message(method, params)).reason().code()).isEqualTo(reason);
    }

    @Test
    void aDenialTakesTheGuardsFormAndKeepsTheIdsType() {
        String denied = message("tools/call", "{\"name\":\"delete\"}");

        Judged asResult = send(policy(ALLOW_LIST + guard("")), denied);
        assertThat(asResult.decision().result()).isEqualTo(Result.BLOCKED);
        assertThat(asResult.answer()).isEqualTo(LocalReply.json(200, """
                {"jsonrpc":"2.0","id":"7","result":{"resultType":"complete","isError":true,\
                "content":[{"type":"text","text":"denied by policy: no tool rule allows this tool"}]}}"""));
        assertThat(send(policy(requiring("false").replace("tools:", "denyAs: JsonRpcError, tools:")), call("x"))
                        .answer()
                        .body())
                .isEqualTo("{\"jsonrpc\":\"2.0\",\"id\":1,\"error\":{\"code\":-31403,\"message\":\"no way\"}}");
        assertThat(send(policy(ALLOW_LIST + guard("denyAs: Http")), denied)
                        .answer()
                        .status())
                .isEqualTo(403);
        assertThat(send(policy(requiring("false")), denied.replace("\"id\":\"7\",", ""))
                        .answer()
                        .status())
                .isEqualTo(403);
    }

    @Test
    void neitherBypassNorPassthroughNorAMissingVersionSkipsAGuard() {
        CallerPolicy policy =
                policy(profile(rule("tls", ON_MCP, "tls: {action: Passthrough}"), rule("open", ON_MCP, "bypass: true"))
                        + requiring("false"));
        Destination mcp = Destination.of(POST.authority());

        assertThat(policy.forTls(mcp)).isInstanceOf(TunnelPlan.Inspect.class);
        assertThat(policy.forOpaque(mcp)).isInstanceOf(Verdict.Deny.class);
        assertThat(Judged.of(
                                policy,
                                request("POST", "mcp.test", "/"),
                                Body.of(call("x").getBytes(UTF_8)))
                        .reason())
                .isEqualTo(Reason.ARGUMENT_DENIED);
        assertThat(send(policy, "not json").reason()).isEqualTo(Reason.UNREADABLE_BODY);
        assertThat(send(policy, "[" + call("x") + "]").reason()).isEqualTo(Reason.UNREADABLE_BODY);
    }

    @Test
    void underAGuardAMissingVersionDoesNotExcuseACallFromTheProfilesList() {
        String lenient = ALLOW_LIST.replace("{rules:", "{unsupportedVersionAction: passthrough, rules:");
        Request unversioned = request("POST", "mcp.test", "/mcp");
        Body delete = Body.of(call("delete").getBytes(UTF_8));

        assertThat(Judged.of(policy(lenient), unversioned, delete).forwards()).isTrue();
        assertThat(Judged.of(policy(lenient + guard("")), unversioned, delete).reason())
                .isEqualTo(Reason.TOOL_DENIED);
    }

    @Test
    void aCallThatAsksForATaskIsDeniedWithAnErrorAsClientsRejectAResult() {
        String task = message("tools/call", "{\"name\":\"x\",\"task\":{\"ttl\":1}}");

        assertThat(send(policy(requiring("false")), task).answer().body()).contains("\"error\":{\"code\":-31403");
    }

    @Test
    void aRateLimitIsAnEffectOfTheVerdictSoAskingTwiceCountsNothing() {
        CallerPolicy policy = policy(guard("tools: [{rateLimit: {calls: 1, per: 1m}}]"));

        assertThat(send(policy, call("read")).verdict())
                .isEqualTo(send(policy, call("read")).verdict())
                .isInstanceOfSatisfying(
                        Verdict.Allow.class,
                        allow -> assertThat(allow.effects()).singleElement().isInstanceOf(Effect.Spend.class));
    }

    @Test
    void aGuardedCallIsParsedOnce() {
        assertThat(send(policy(ALLOW_LIST + requiring("args.n == 1")), call("read", "{\"n\":1}"))
                        .known()
                        .asked(Need.Parse.class))
                .hasSize(1);
    }

    @Test
    void aListShowsWhatCouldEverBeCalled() {
        ListPolicy listings = policy(ALLOW_LIST + requiring("tool != \"fetch\""))
                .lists(request("GET", "mcp.test", "/mcp"), Set.of(), null);

        assertThat(Stream.of("read", "fetch", "delete")
                        .filter(tool -> listings.view(pin -> {}).shows(ListKind.TOOLS, tool, () -> "")))
                .containsExactly("read");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            tools: [{names: [a]}]                                  | needs require, rateLimit
            tools: [{name: [a], rateLimit: {calls: 1, per: 1s}}]   | did you mean names?
            tools: [{require: [{expression: 'arg.x == 1'}]}]       | arg
            tools: [{rateLimit: {calls: 1, per: 1d}}]              | not a duration
            tools: [{names: [a], pin: 'sha256:abc'}]               | toolgate pin
            resources: {allow: ['https://a.test*']}                | other hosts
            resources: {allow: ['file:///*/a']}                    | only at its end
            prompts: {}                                            | allow: required
            """)
    void aMistakeIsNamedAndClosesTheHost(String spec, String error) {
        assertThat(ManifestFile.ofYaml("g.yaml", guard(spec).getBytes(UTF_8))
                        .objects()
                        .get(0)
                        .problems())
                .singleElement()
                .asString()
                .contains(error);
        assertThat(send(policy(guard(spec)), call("x")).reason()).isEqualTo(Reason.INVALID_POLICY);
    }
}

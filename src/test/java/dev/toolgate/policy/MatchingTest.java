package dev.toolgate.policy;

import static dev.toolgate.policy.Policies.get;
import static dev.toolgate.policy.Policies.policy;
import static dev.toolgate.policy.Policies.profile;
import static dev.toolgate.policy.Policies.request;
import static dev.toolgate.policy.Policies.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Body;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.match.MatchStrength;
import java.util.function.Function;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MatchingTest {
    private static final String TOOLS = "mcpToolPolicy: {rules: [{method: tools/call, action: deny}]}";

    @ParameterizedTest
    @CsvSource({
        "a.test, A.Test., true",
        "a.test, b.a.test, false",
        "*.a.test, b.a.test, true",
        "*.a.test, c.b.a.test, true",
        "*.a.test, a.test, false",
        "*.a.test, nota.test, false",
        "*, 10.1.1.1, true",
        "fd00:0::1, [fd00::1], true"
    })
    void domainsMatchByName(String domain, String host, boolean matches) {
        CallerPolicy policy = policy(profile(rule("r", "domains: ['" + domain + "']", "block: {}")));
        assertThat(get(policy, host, "/").reason()).isEqualTo(matches ? Reason.BLOCK : Reason.NO_RULE_MATCHED);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ports: [80, 443]                      | /              | true
            ports: [80]                           | /              | false
            schemes: [HTTPS]                      | /              | true
            schemes: [http]                       | /              | false
            methods: [GET, PUT]                   | /              | true
            methods: [GET]                        | /              | false
            methods: [PUT], ports: [80]           | /              | false
            headers: [{name: X-Env, value: prod}] | /              | true
            headers: [{name: x-env, value: test}] | /              | false
            headers: [{name: x-env, value: PROD}] | /              | false
            headers: [{name: x-env, type: Regex, value: ro}]   | / | true
            headers: [{name: x-city, value: Zürich}]           | / | true
            headers: [{name: x-city, type: Regex, value: ^Z.r}] | / | true
            headers: [{name: x-env, type: Prefix, value: p}, {name: x-none, value: a}] | / | false
            queryParams: [{name: q, value: a b}]  | /?x&%71=a+b    | true
            queryParams: [{name: q, value: é}]    | /?q=%C3%a9     | true
            queryParams: [{name: q, value: 5%}]   | /?q=5%         | true
            queryParams: [{name: q, value: b}]    | /?q=a&q=b      | false
            queryParams: [{name: q, value: b}]    | /              | false
            """)
    void everyFieldOfAnEntryMustHold(String fields, String target, boolean matches) {
        CallerPolicy policy = policy(profile(rule("r", "domains: [a.test], " + fields, "block: {}")));
        Request request = request(
                "put", "a.test", target, "X-Env", "test", "x-env", "prod", "x-city", WireText.toBytes("Zürich"));
        assertThat(Judged.of(policy, request, Body.EMPTY).reason())
                .isEqualTo(matches ? Reason.BLOCK : Reason.NO_RULE_MATCHED);
    }

    @ParameterizedTest
    @CsvSource({
        "Prefix, /mcp, /mcpx?a=/../, AS_SENT",
        "Prefix, /mcp, /other, NONE",
        "Prefix, /mcp, /%6dcp, CANONICAL",
        "Prefix, /mcp, /./mcp, CANONICAL",
        "Prefix, /mcp, /;x/mcp, CANONICAL",
        "Prefix, /mcp, /;x%2fy/mcp, CANONICAL",
        "Prefix, /mcp, /;x%2fmcp, CANONICAL",
        "Prefix, /mcp, //mcp, CANONICAL",
        "Prefix, /mcp, /MCP, LOOSE",
        "Prefix, /mcp, //host/mcp, LOOSE",
        "Prefix, /mcp/, /mcp, LOOSE",
        "Prefix, /mcp/, /mcpx, NONE",
        "Prefix, /., /.git, AS_SENT",
        "Prefix, /., /git, NONE",
        "Exact, /mcp, /mcp?a=1, AS_SENT",
        "Exact, /mcp, /mcp;v=1, CANONICAL",
        "Exact, /mcp, /Mcp/., LOOSE",
        "Exact, /mcp, /mcp/x, NONE",
        "Exact, /a%20b, /a%20%62, CANONICAL",
        "Exact, /查, /%E6%9F%A5, CANONICAL",
        "Exact, /..a/b.., /..a/b.., AS_SENT",
        "Regex, v[0-9]+, /api/v12/x, AS_SENT",
        "Regex, ^/mcp$, /m%63p, CANONICAL",
        "Regex, ^/mcp$, /MCP/, LOOSE",
        "Regex, ^/mcp$, /mcp2, NONE"
    })
    void theMoreAnActionGrantsTheCloserThePathMustFit(String type, String value, String target, MatchStrength fit) {
        String match = "domains: [a.test], paths: [{type: " + type + ", value: '" + value + "'}]";
        Function<String, Judged> with = actions -> get(policy(profile(rule("r", match, actions))), "a.test", target);

        assertThat(with.apply("bypass: true").reason() == Reason.BYPASS).isEqualTo(fit == MatchStrength.AS_SENT);
        assertThat(with.apply("block: {}").reason() == Reason.BLOCK).isEqualTo(fit.atLeast(MatchStrength.CANONICAL));
        assertThat(with.apply(TOOLS + ", headerManipulation: {remove: [a]}").changes())
                .hasSize(fit.atLeast(MatchStrength.CANONICAL) ? 1 : 0);
        assertThat(with.apply(TOOLS).neededBody()).isEqualTo(fit.atLeast(MatchStrength.LOOSE));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/a/../b",
                "/a/..",
                "/a/%2e%2E/b",
                "/a/.%2e;x/b",
                "/a%2f..%2fb",
                "/%252e%252e/b",
                "/a\\b",
                "/a%5cb",
                "/a#b"
            })
    void anAmbiguousPathIsRefusedOnlyWhereARuleHasPaths(String target) {
        CallerPolicy policy = policy(profile(
                rule("first", "domains: ['*']", "bypass: true"),
                rule("paths", "domains: [a.test], paths: [{value: /x}]", "block: {}")));

        assertThat(get(policy, "a.test", target).answer().status()).isEqualTo(400);
        assertThat(get(policy, "b.test", target).forwards()).isTrue();
    }
}

package dev.toolgate.analysis.check;

import static dev.toolgate.analysis.check.Manifests.AGENT;
import static dev.toolgate.analysis.check.Manifests.ALL;
import static dev.toolgate.analysis.check.Manifests.ALLOW_LIST;
import static dev.toolgate.analysis.check.Manifests.MCP;
import static dev.toolgate.analysis.check.Manifests.OBSERVE;
import static dev.toolgate.analysis.check.Manifests.OTHER;
import static dev.toolgate.analysis.check.Manifests.POD;
import static dev.toolgate.analysis.check.Manifests.READ;
import static dev.toolgate.analysis.check.Manifests.agent;
import static dev.toolgate.analysis.check.Manifests.core;
import static dev.toolgate.analysis.check.Manifests.global;
import static dev.toolgate.analysis.check.Manifests.guard;
import static dev.toolgate.analysis.check.Manifests.policy;
import static dev.toolgate.analysis.check.Manifests.profile;
import static dev.toolgate.analysis.check.Manifests.rule;
import static dev.toolgate.analysis.check.Manifests.traffic;

import java.util.List;
import java.util.stream.Stream;

/** Each mistake, and the near misses that differ from it in one thing. */
final class Mistakes {
    private static final String TOOLS = rule("tools", MCP, ALLOW_LIST);
    private static final String BYPASS = rule("skip", MCP, "bypass: true");
    private static final String RELAY = rule("relay", "domains: ['*.test']", "tls: {action: Passthrough}");
    static final String KEY = "tokenTransformation: {credentialRef: {secret: {name: key}}, apiKey: {valueTemplate: x}}";
    private static final String DENY_DROP = "{method: tools/call, toolNames: [drop], action: deny}";
    static final String DENY_LIST = tools("defaultAction: allow, ", DENY_DROP);
    private static final String PASSES = tools("unsupportedVersionAction: passthrough, ", READ);
    private static final String PIN = ", tools: [{names: [%s], pin: 'sha256:" + "0".repeat(64) + "'}]";
    private static final String ALLOW = "{action: allow, to: [{fqdn: mcp.test}]}";
    private static final String FIRST = AGENT + ", priority: 1";

    private static final String MARKED = "selector: {matchLabels: {mark.toolgate.dev/private: 'true'}}";

    private Mistakes() {}

    record Mistake(Code code, String what, String flagged, List<String> nearMisses) {
        Mistake(Code code, String what, String flagged, String... nearMisses) {
            this(code, what, flagged, List.of(nearMisses));
        }

        @Override
        public String toString() {
            return code + ": " + what;
        }
    }

    private static String tools(String settings, String... rules) {
        return agent(rule("tools", MCP, "mcpToolPolicy: {" + settings + "rules: " + List.of(rules) + "}"));
    }

    static String secret(String namespace, String entry) {
        return core("Secret", "name: key, namespace: " + namespace, "stringData: {" + entry + ": k}");
    }

    private static String toolsOn(String match, String... more) {
        return agent(Stream.concat(Stream.of(rule("tools", MCP + ", " + match, ALLOW_LIST)), Stream.of(more))
                .toArray(String[]::new));
    }

    static Stream<Mistake> mistakes() {
        return Stream.of(selectors(), misspellings(), toolRules(), skips(), tcpAndCallouts(), credentials(), notes())
                .flatMap(List::stream);
    }

    private static List<Mistake> selectors() {
        String ignoring = "p, annotations: {toolgate.dev/ignore: %s}";
        return List.of(
                new Mistake(Code.NO_POLICY, "only Pods", POD, POD + agent()),
                new Mistake(
                        Code.UNKNOWN_CODE,
                        "misspelt",
                        profile(ignoring.formatted("no-path"), AGENT),
                        profile(ignoring.formatted("no-paths"), AGENT)),
                new Mistake(Code.UNKNOWN_CODE, "an error's", profile(ignoring.formatted("invalid-manifest"), AGENT)),
                new Mistake(Code.UNKNOWN_CODE, "its own", profile(ignoring.formatted("unknown-code"), AGENT)),
                new Mistake(
                        Code.OBSERVE_MODE,
                        "a profile",
                        profile("p" + OBSERVE, AGENT, TOOLS),
                        profile("p, annotations: {toolgate.dev/mode: enforce}", AGENT, TOOLS)),
                new Mistake(Code.OBSERVE_MODE, "a guard", guard("g" + OBSERVE, AGENT, MCP), guard("g", AGENT, MCP)),
                new Mistake(
                        Code.EMPTY_SELECTOR,
                        "a bypass",
                        profile("p", ALL, BYPASS),
                        agent(BYPASS),
                        profile("p", ALL, TOOLS)),
                new Mistake(
                        Code.EMPTY_SELECTOR,
                        "a Passthrough",
                        global("p", ALL, RELAY),
                        global("p", ALL, RELAY.replace("Passthrough", "Deny"))),
                new Mistake(
                        Code.EMPTY_SELECTOR,
                        "a credential",
                        profile("p", ALL, rule("r", MCP, KEY)),
                        agent(rule("r", MCP, KEY))),
                new Mistake(
                        Code.EMPTY_SELECTOR,
                        "a way out",
                        traffic("t", ALL, ALLOW),
                        traffic("t", ALL, "{action: reject}")),
                new Mistake(
                        Code.NO_POD_SELECTED, "a label", POD + profile("p", OTHER), POD + agent(), profile("p", OTHER)),
                new Mistake(
                        Code.NO_POD_SELECTED,
                        "a namespace",
                        POD + profile("p, namespace: far", AGENT),
                        POD + global("p", AGENT)),
                new Mistake(
                        Code.NO_POD_SELECTED, "a guard", POD + guard("g", OTHER, MCP), POD + guard("g", AGENT, MCP)));
    }

    private static List<Mistake> misspellings() {
        String marks = AGENT + ", tools: [{names: [raed], marks: [private]}]";
        String watch = profile(
                "w" + OBSERVE, AGENT, rule("all", MCP, "mcpToolPolicy: {rules: [{method: tools/call, action: deny}]}"));
        String typo = guard("g", AGENT, "domains: [mpc.test]");
        String selector = AGENT.replace("agent", "agnet");
        return List.of(
                new Mistake(
                        Code.TOOL_NOT_ALLOWED,
                        "misspelt",
                        agent(TOOLS) + guard("g", marks, MCP),
                        agent(TOOLS) + guard("g", marks.replace("raed", "read"), MCP),
                        watch + guard("g", marks, MCP),
                        guard("g", marks, MCP)),
                new Mistake(
                        Code.HOST_NEAR_MISS,
                        "misspelt",
                        agent(TOOLS) + typo,
                        agent(TOOLS) + guard("g", AGENT, MCP),
                        agent(TOOLS) + guard("g", AGENT, "domains: [mcp2.test]"),
                        agent(TOOLS) + guard("g", AGENT, "domains: [mcp.test, mpc.test]"),
                        agent(TOOLS) + typo + traffic("t", AGENT, ALLOW.replace("mcp", "mpc"))),
                new Mistake(
                        Code.SELECTOR_NEAR_MISS,
                        "misspelt",
                        agent() + guard("g", selector, MCP),
                        agent() + guard("g", AGENT, MCP),
                        agent() + guard("g, namespace: far", selector, MCP),
                        agent()
                                + guard("g", selector, MCP)
                                + POD
                                + POD.replace("name: a,", "name: b,").replace("agent", "agnet")));
    }

    private static List<Mistake> toolRules() {
        String every = "{method: tools/call, action: allow}";
        String limit = ", tools: [{names: ['%s'], rateLimit: {calls: 1, per: 1m}}]";
        return List.of(
                new Mistake(
                        Code.HIDDEN_TOOL_RULE,
                        "by empty toolNames",
                        tools("", every, DENY_DROP),
                        tools("", DENY_DROP, every),
                        tools("", every.replace("call", "list"), DENY_DROP)),
                new Mistake(
                        Code.HIDDEN_TOOL_RULE,
                        "by name",
                        tools("", READ, DENY_DROP.replace("drop", "drop, read")),
                        tools("", READ, DENY_DROP)),
                new Mistake(Code.HIDDEN_TOOL_RULE, "by its twin", tools("", every, every)),
                new Mistake(
                        Code.WILDCARD_TOOL_NAME,
                        "in a profile",
                        tools("", READ.replace("read", "'read_*'")),
                        tools("", READ)),
                new Mistake(
                        Code.WILDCARD_TOOL_NAME,
                        "in a guard",
                        guard("g", AGENT + limit.formatted("*"), MCP),
                        guard("g", AGENT + limit.formatted("read"), MCP)),
                new Mistake(Code.OTHER_METHOD, "tools/list", tools("", READ.replace("call", "list")), tools("", READ)),
                new Mistake(Code.DEFAULT_ALLOW, "set", DENY_LIST, tools("defaultAction: deny, ", DENY_DROP)),
                new Mistake(
                        Code.DENY_LIST,
                        "unguarded",
                        DENY_LIST,
                        tools("", DENY_DROP, every),
                        DENY_LIST + policy("GlobalToolGuard", "g", ALL + ", match: [{domains: ['*']}]")),
                new Mistake(
                        Code.DENY_LIST,
                        "a guard that observes",
                        DENY_LIST + guard("g" + OBSERVE, AGENT, MCP),
                        DENY_LIST + guard("g", AGENT, MCP)),
                new Mistake(
                        Code.DENY_LIST,
                        "a guard on one scheme",
                        DENY_LIST + guard("g", AGENT, MCP + ", schemes: [https]")),
                new Mistake(
                        Code.DENY_LIST,
                        "a guard on some Pods",
                        DENY_LIST + guard("g", "selector: {matchLabels: {app: agent, tier: low}}", MCP)),
                new Mistake(Code.VERSION_PASSTHROUGH, "set", PASSES, tools("unsupportedVersionAction: deny, ", READ)),
                new Mistake(Code.VERSION_PASSTHROUGH, "under a guard", PASSES + guard("g", AGENT, MCP)),
                new Mistake(
                        Code.GUARD_RESTRICTS_NOTHING,
                        "bare",
                        guard("g", AGENT, MCP),
                        guard("g", AGENT + ", prompts: {allow: []}", MCP),
                        guard("g", AGENT, MCP) + agent(TOOLS)),
                new Mistake(
                        Code.APPROVAL_NOT_ALLOWED,
                        "misspelt",
                        agent(TOOLS) + guard("g", AGENT + ", tools: [{names: [raed], approval: {}}]", MCP),
                        agent(TOOLS) + guard("g", AGENT + ", tools: [{names: [read], approval: {}}]", MCP)),
                new Mistake(
                        Code.PIN_NOT_ALLOWED,
                        "misspelt",
                        agent(TOOLS) + guard("g", AGENT + PIN.formatted("raed"), MCP),
                        agent(TOOLS) + guard("g", AGENT + PIN.formatted("read"), MCP),
                        guard("g", AGENT + PIN.formatted("raed"), MCP)));
    }

    private static List<Mistake> skips() {
        String baseline = global("base", ALL, TOOLS);
        String reject = "{action: reject, to: [{fqdn: '*.test'}]}";
        String range = "{action: %s, to: [{cidr: %s}], ports: [{port: %s}]}";
        String wide = traffic("a", FIRST, range.formatted("allow", "10.0.0.0/9", "80, endPort: 90"));
        String service = traffic("t", AGENT, "{action: reject, to: [{service: {name: db}}]}");
        return List.of(
                new Mistake(
                        Code.RULE_SKIPPED,
                        "a bypass",
                        agent(BYPASS, TOOLS),
                        agent(TOOLS, BYPASS),
                        agent(BYPASS.replace("mcp.test", "'*.mcp.test'"), TOOLS),
                        agent(rule("first", MCP, "block: {}"), BYPASS, TOOLS)),
                new Mistake(Code.RULE_SKIPPED, "its own block", agent(rule("r", MCP, "bypass: true, block: {}"))),
                new Mistake(Code.RULE_SKIPPED, "on a path", skipOn("/m"), skipOn("/oauth")),
                new Mistake(
                        Code.RULE_SKIPPED,
                        "in another profile",
                        profile("a", FIRST, BYPASS) + agent(TOOLS),
                        profile("a", OTHER + ", priority: 1", BYPASS) + agent(TOOLS),
                        profile("a, namespace: far", FIRST, BYPASS) + agent(TOOLS),
                        profile("a" + OBSERVE, FIRST, BYPASS) + agent(TOOLS)),
                new Mistake(Code.RULE_SKIPPED, "a bypass under a guard", agent(BYPASS, TOOLS) + guard("g", AGENT, MCP)),
                new Mistake(
                        Code.RULE_SKIPPED,
                        "a Passthrough",
                        agent(RELAY, TOOLS),
                        agent(RELAY, TOOLS) + guard("g", AGENT, MCP),
                        agent(RELAY.replace("]}]", "], ports: [22]}]"), TOOLS.replace(MCP, MCP + ", ports: [443]"))),
                new Mistake(
                        Code.GLOBAL_OUTRANKED,
                        "by priority",
                        baseline + profile("p", FIRST, BYPASS),
                        baseline + profile("p", AGENT + ", priority: 1001", BYPASS)),
                new Mistake(
                        Code.GLOBAL_OUTRANKED,
                        "by name",
                        baseline + profile("a", AGENT, RELAY),
                        baseline + profile("z", AGENT, RELAY)),
                new Mistake(
                        Code.PRIORITY_DIRECTION,
                        "names",
                        traffic("a", FIRST, ALLOW) + traffic("b", AGENT, reject),
                        traffic("a", AGENT, ALLOW) + traffic("b", AGENT, reject),
                        traffic("a", FIRST, ALLOW) + traffic("b", OTHER, reject),
                        traffic("a", FIRST, ALLOW) + traffic("b", AGENT, ALLOW, reject)),
                new Mistake(
                        Code.PRIORITY_TIE,
                        "a global reject",
                        traffic("a", AGENT, ALLOW)
                                + traffic("b", AGENT, reject).replace("TrafficPolicy", "GlobalTrafficPolicy"),
                        traffic("a", AGENT, ALLOW)
                                + traffic("b", FIRST, reject).replace("TrafficPolicy", "GlobalTrafficPolicy")),
                new Mistake(
                        Code.MARK_OPENS,
                        "an allow",
                        traffic("a", AGENT, reject) + traffic("b", MARKED, ALLOW),
                        traffic("b", MARKED, ALLOW),
                        traffic("a", AGENT, ALLOW) + traffic("b", MARKED, ALLOW)),
                new Mistake(
                        Code.UNKNOWN_MARK,
                        "never left",
                        traffic("b", MARKED, reject),
                        traffic("b", MARKED, reject)
                                + Manifests.guard("g", AGENT + ", tools: [{marks: [private]}]", MCP)),
                new Mistake(
                        Code.PRIORITY_DIRECTION,
                        "ranges",
                        wide + traffic("b", AGENT, range.formatted("reject", "10.127.0.1", 85)),
                        wide + traffic("b", AGENT, range.formatted("reject", "10.128.0.1", 85)),
                        wide + traffic("b", AGENT, range.formatted("reject", "10.127.0.1", 91))),
                new Mistake(
                        Code.PRIORITY_DIRECTION,
                        "every address",
                        traffic("a", FIRST, "{action: reject, to: [{cidr: 0.0.0.0/0}]}") + traffic("b", AGENT, ALLOW)),
                new Mistake(
                        Code.MISSING_SERVICE,
                        "elsewhere",
                        service + core("Service", "name: db", "spec: {}"),
                        service + core("Service", "name: db, namespace: team", "spec: {}")));
    }

    private static String skipOn(String prefix) {
        return agent(
                rule("skip", MCP + ", paths: [{value: " + prefix + "}]", "bypass: true"),
                rule("tools", MCP + ", paths: [{value: /mcp}]", ALLOW_LIST));
    }

    private static List<Mistake> credentials() {
        String key = rule("key", MCP, KEY);
        String input = profile("p", AGENT + ", inputs: [{name: i, configMap: {name: c}}]");
        return List.of(
                new Mistake(
                        Code.CREDENTIAL_WILDCARD,
                        "a suffix",
                        agent(rule("key", "domains: ['*.test']", KEY)),
                        agent(key)),
                new Mistake(
                        Code.CREDENTIAL_PLAIN_HTTP,
                        "no schemes",
                        agent(rule("key", MCP + ", ports: [443]", KEY)),
                        agent(rule("key", MCP + ", schemes: [https]", KEY)),
                        agent(rule("no", "domains: ['*'], schemes: [http]", "block: {}"), key)),
                new Mistake(Code.MISSING_SECRET, "absent", agent(key), agent(key) + secret("team", "apiKey")),
                new Mistake(Code.MISSING_SECRET, "no apiKey", agent(key) + secret("team", "token")),
                new Mistake(
                        Code.MISSING_SECRET,
                        "in the caller's namespace",
                        POD + global("p", AGENT, key) + secret("far", "apiKey"),
                        POD + global("p", AGENT, key) + secret("team", "apiKey")),
                new Mistake(
                        Code.MISSING_CONFIG_MAP,
                        "absent",
                        input,
                        input + core("ConfigMap", "name: c, namespace: team", "data: {}")));
    }

    private static List<Mistake> notes() {
        String path = "paths: [{value: /mcp}]";
        String rest = rule("rest", MCP, "block: {}");
        String low = "selector: {matchLabels: {tier: low}}";
        String open = agent(TOOLS) + traffic("t", AGENT, "{action: allow}");
        return List.of(
                new Mistake(
                        Code.OPEN_ROUTE,
                        "a scheme",
                        toolsOn("schemes: [https]"),
                        agent(TOOLS),
                        toolsOn("schemes: [https]", rule("no", MCP + ", schemes: [http]", "block: {}"))),
                new Mistake(
                        Code.OPEN_ROUTE,
                        "a path",
                        toolsOn(path),
                        toolsOn(path, rest),
                        toolsOn("paths: [{value: /}]"),
                        toolsOn("methods: [POST]")),
                new Mistake(
                        Code.OPEN_ROUTE,
                        "a port",
                        toolsOn("ports: [443]"),
                        toolsOn("ports: [443]") + global("g", ALL, rest)),
                new Mistake(Code.OPEN_ROUTE, "a block that observes", toolsOn(path) + global("g" + OBSERVE, ALL, rest)),
                new Mistake(Code.OPEN_ROUTE, "under a guard", toolsOn(path) + guard("g", AGENT, MCP)),
                new Mistake(Code.NO_PATHS, "an allow-list", agent(TOOLS), toolsOn(path), DENY_LIST),
                new Mistake(
                        Code.OTHER_HOSTS_OPEN,
                        "none selects",
                        agent(TOOLS) + traffic("t", OTHER, ALLOW),
                        agent(TOOLS) + traffic("t", AGENT, ALLOW),
                        agent(rule("r", "domains: ['*']", ALLOW_LIST))),
                new Mistake(
                        Code.OTHER_HOSTS_OPEN,
                        "another label",
                        agent(TOOLS) + traffic("t", low, ALLOW),
                        POD + agent(TOOLS) + traffic("t", low, ALLOW)),
                new Mistake(
                        Code.OTHER_HOSTS_OPEN,
                        "one allows all",
                        open,
                        open + traffic("first", FIRST, ALLOW, "{action: reject}"),
                        agent(TOOLS) + traffic("t", AGENT, "{action: allow, ports: [{port: 53}]}")));
    }

    private static List<Mistake> tcpAndCallouts() {
        String tcp = FIRST + ", tcpRules: [{name: t, action: %s, match: [{cidrs: [10.0.0.0/8], ports: [443]}]}]";
        String allow = profile("first", tcp.formatted("Allow"));
        String callout = "httpCallout: {provider: {name: dlp}, %s}";
        return List.of(
                new Mistake(
                        Code.RULE_SKIPPED,
                        "by a TCP Allow",
                        allow + agent(TOOLS),
                        profile("first", tcp.formatted("Deny")) + agent(TOOLS),
                        profile("first", tcp.formatted("Allow"), TOOLS),
                        allow + toolsOn("ports: [8443]"),
                        allow + agent(rule("tools", "domains: [192.0.2.1]", ALLOW_LIST))),
                new Mistake(
                        Code.GLOBAL_OUTRANKED,
                        "by a TCP Allow",
                        allow + Manifests.global("g", AGENT, TOOLS),
                        allow + agent(TOOLS)),
                new Mistake(
                        Code.CALLOUT_FAILS_OPEN,
                        "Ignore",
                        agent(rule("c", MCP, callout.formatted("request: {}, failStrategy: Ignore"))),
                        agent(rule("c", MCP, callout.formatted("request: {}")))),
                new Mistake(
                        Code.CALLOUT_HOLDS_REPLY,
                        "a body",
                        agent(rule("c", MCP, callout.formatted("response: {body: {enabled: true}}"))),
                        agent(rule("c", MCP, callout.formatted("response: {}")))));
    }
}

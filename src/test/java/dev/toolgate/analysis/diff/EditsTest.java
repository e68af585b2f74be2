package dev.toolgate.analysis.diff;

import static dev.toolgate.analysis.check.Manifests.AGENT;
import static dev.toolgate.analysis.check.Manifests.MCP;
import static dev.toolgate.analysis.check.Manifests.agent;
import static dev.toolgate.analysis.check.Manifests.policy;
import static dev.toolgate.analysis.check.Manifests.profile;
import static dev.toolgate.analysis.check.Manifests.rule;
import static dev.toolgate.analysis.diff.Yaml.allow;
import static dev.toolgate.analysis.diff.Yaml.guard;
import static dev.toolgate.analysis.diff.Yaml.traffic;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.manifest.Fingerprint;
import dev.toolgate.manifest.ToolGuard;
import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The edits that people make, each with the answer in both directions. */
class EditsTest {
    private static final String TOOLS = agent(rule("tools", MCP, allow("read_file")));
    private static final String BLOCK = "block: {}";
    private static final String BYPASS = "bypass: true";
    private static final String KEY =
            "tokenTransformation: {credentialRef: {secret: {name: key}}, apiKey: {valueTemplate: 'Bearer {{ .Token }}'}}";
    private static final String WORKSPACE =
            "tools: [{names: [read_file], require: [{expression: 'pathWithin(args.path, \"/workspace\")'}]}]";
    private static final String ONLY_MCP = "{action: allow, to: [{fqdn: mcp.test}]}";
    private static final String MARKED = policy(
            "TrafficPolicy",
            "marked",
            "selector: {matchLabels: {mark.toolgate.dev/private: 'true'}}, egress: {rules: [" + ONLY_MCP + "]}");
    private static final String POD =
            "--- {apiVersion: v1, kind: Pod, metadata: {name: a, namespace: team, labels: {app: agent}}, status: {podIP: 10.0.0.1}}\n";
    private static final String SANDBOX = """
--- {apiVersion: agents.kruise.io/v1alpha1, kind: Sandbox, metadata: {name: box, namespace: team, annotations: {
  agents.kruise.io/security-rules: '[{"name": "r", "match": [{"domains": ["mcp.test"]}], "actions": {"block": {}}}]'}}}
""";
    private static final String SECRET =
            "--- {apiVersion: v1, kind: Secret, metadata: {name: key, namespace: team}, stringData: {apiKey: a-long-enough-value}}\n";

    /** {@code undone} is the exit code for the way back. */
    record Edit(String name, String before, String after, int exit, String says, int undone) {
        @Override
        public String toString() {
            return name;
        }
    }

    private static Edit edit(String name, String before, String from, String to, int exit, String says, int undone) {
        assertThat(before).as(name).contains(from);
        return new Edit(name, before, before.replace(from, to), exit, says, undone);
    }

    private static String paths(String path) {
        return MCP + ", paths: [" + path + "]";
    }

    static Stream<Edit> profiles() {
        String open = profile("open", "priority: 2000, " + AGENT, rule("skip", MCP, BYPASS));
        String admin = rule("admin", paths("{value: /admin}"), BLOCK);
        String health = rule("health", paths("{value: /health}"), BYPASS);
        return Stream.of(
                edit(
                        "adding a tool",
                        TOOLS,
                        "read_file",
                        "read_file, move_file",
                        1,
                        "the tool move_file is now allowed",
                        0),
                edit(
                        "allowing by default",
                        TOOLS,
                        "mcpToolPolicy: {",
                        "mcpToolPolicy: {defaultAction: allow, ",
                        1,
                        "other_tool",
                        0),
                edit(
                        "passing odd versions",
                        TOOLS,
                        "mcpToolPolicy: {",
                        "mcpToolPolicy: {unsupportedVersionAction: passthrough, ",
                        1,
                        "1999-01-01",
                        0),
                edit(
                        "unblocking two hosts",
                        agent(rule("r", "domains: [a.test, b.test, c.test]", BLOCK)),
                        ", b.test, c.test",
                        "",
                        1,
                        "looser in 2 ways",
                        0),
                edit(
                        "two ways in one rule",
                        TOOLS,
                        "[read_file], action: allow}]",
                        "[read_file, b], action: allow}], unsupportedVersionAction: passthrough",
                        1,
                        "looser in 2 ways",
                        0),
                edit("renaming", TOOLS, "name: p", "name: q", 0, "allows no call", 0),
                edit(
                        "rewording a denial",
                        TOOLS,
                        "mcpToolPolicy: {",
                        "mcpToolPolicy: {denyResponse: {body: nope}, ",
                        0,
                        "allows no call",
                        0),
                edit(
                        "adding a selector label",
                        TOOLS,
                        "app: agent",
                        "app: agent, tier: low",
                        1,
                        "any in team with app=agent\n",
                        0),
                edit(
                        "dropping a label of a bypass",
                        TOOLS
                                + profile(
                                        "ops",
                                        "priority: 1, selector: {matchLabels: {app: agent, ops: x}}",
                                        rule("skip", MCP, BYPASS)),
                        ", ops: x",
                        "",
                        1,
                        "allowed (bypass)",
                        0),
                edit("lowering a priority", TOOLS + open, "2000", "10", 1, "rule skip", 0),
                edit("changing a priority with no effect", TOOLS + open, "2000", "3000", 0, "allows no call", 0),
                edit(
                        "observing",
                        TOOLS,
                        "name: p",
                        "name: p, annotations: {toolgate.dev/mode: observe}",
                        1,
                        "other_tool",
                        0),
                edit("moving to another namespace", TOOLS, "namespace: team", "namespace: other", 1, "any in team", 1),
                edit(
                        "making a global profile local",
                        policy("GlobalSecurityProfile", "p", AGENT + ", rules: [" + rule("r", MCP, BLOCK) + "]"),
                        "GlobalSecurityProfile, metadata: {",
                        "SecurityProfile, metadata: {namespace: team, ",
                        1,
                        "any-namespace",
                        0),
                new Edit("deleting a profile", TOOLS, "", 1, "other_tool", 0),
                new Edit(
                        "reordering rules on other paths",
                        agent(admin, health),
                        agent(health, admin),
                        0,
                        "allows no call",
                        0),
                new Edit(
                        "putting a bypass first",
                        agent(admin, health.replace("health}", "admin/ok}")),
                        agent(health.replace("health}", "admin/ok}"), admin),
                        1,
                        "/admin/ok",
                        0),
                edit("making a prefix exact", agent(admin), "{value", "{type: Exact, value", 1, "/adminx", 0),
                new Edit(
                        "judging a path in one case only",
                        agent(admin, rule("tools", paths("{value: /admin}"), allow("a"))),
                        agent(admin),
                        1,
                        "/ADMIN",
                        0),
                edit(
                        "narrowing a wildcard",
                        agent(rule("r", "domains: ['*.test']", BLOCK)),
                        "*.test",
                        "*.a.test",
                        1,
                        "other.test",
                        0),
                edit(
                        "narrowing to a port",
                        agent(rule("r", MCP, BLOCK)),
                        MCP,
                        MCP + ", ports: [443]",
                        1,
                        "http://mcp.test/",
                        0),
                edit(
                        "narrowing to a method",
                        agent(rule("r", MCP, BLOCK)),
                        MCP,
                        MCP + ", methods: [POST]",
                        1,
                        "GET",
                        0),
                edit(
                        "narrowing to a header",
                        agent(rule("r", MCP + ", headers: [{name: x, type: Prefix, value: r}]", BLOCK)),
                        "type: Prefix, value: r",
                        "value: red",
                        1,
                        "[x: rx]",
                        0),
                edit(
                        "widening a bypass on the query",
                        agent(rule("s", MCP + ", queryParams: [{name: q, value: ab}]", BYPASS), rule("r", MCP, BLOCK)),
                        "value: ab",
                        "type: Prefix, value: a",
                        1,
                        "?q=ax",
                        0),
                edit(
                        "passing TLS through",
                        TOOLS,
                        "rules: [{name",
                        "rules: [" + rule("t", MCP, "tls: {action: Passthrough}") + ", {name",
                        1,
                        "tls_passthrough",
                        0),
                edit(
                        "allowing a range ahead",
                        TOOLS
                                + policy(
                                        "SecurityProfile",
                                        "a",
                                        AGENT
                                                + ", tcpRules: [{name: t, action: Allow, match: [{cidrs: [10.0.0.0/24]}]}]"),
                        "/24",
                        "/16",
                        1,
                        "mcp.test resolves to 10.0.",
                        0),
                edit(
                        "denying a smaller range",
                        policy(
                                "SecurityProfile",
                                "a",
                                AGENT + ", tcpRules: [{name: t, action: Deny, match: [{cidrs: [10.0.0.0/8]}]}]"),
                        "/8",
                        "/9",
                        1,
                        "tcp_denied",
                        0),
                new Edit(
                        "unblocking a Service's full name",
                        traffic("{action: allow, to: [{fqdn: mcp.tools}]}")
                                + agent(rule("r", "domains: ['*.svc.cluster.local']", BLOCK)),
                        traffic("{action: allow, to: [{fqdn: mcp.tools}]}"),
                        1,
                        "mcp.tools.svc.cluster.local",
                        0),
                edit(
                        "passing TLS through where nothing is refused",
                        agent(rule("r", MCP, "headerManipulation: {remove: [x]}")),
                        "headerManipulation: {remove: [x]}",
                        "tls: {action: Passthrough}",
                        1,
                        "TLS to mcp.test is no longer inspected",
                        0),
                edit("a Sandbox's own rules", SANDBOX, "mcp.test", "b.test", 1, "team/box with no labels", 1),
                edit(
                        "relabelling a Pod",
                        POD + TOOLS,
                        "labels: {app: agent}}, status",
                        "labels: {app: other}}, status",
                        1,
                        "the Pod was team/a with app=agent",
                        0),
                edit(
                        "letting a Pod back in",
                        POD.replace("app: agent", "toolgate.dev/blocked: 'true'") + TOOLS,
                        "'true'",
                        "'false'",
                        1,
                        "pod_blocked",
                        0),
                new Edit("adding a Pod", TOOLS, POD + TOOLS, 0, "0 policies differ", 0));
    }

    static Stream<Edit> patternsAndTemplates() {
        String regexes = IntStream.range(0, 12)
                .mapToObj(i -> rule("r" + i, paths("{type: Regex, value: '^/v[0-9]+/r" + i + "$'}"), BLOCK))
                .collect(Collectors.joining(", "));
        String admin = rule("admin", paths("{type: Regex, value: '^/admin/(a|b)'}"), BLOCK);
        String open = rule("open", paths("{type: Regex, value: '^/public/.*'}"), BYPASS);
        String regex = agent(rule("r", paths("{type: Regex, value: '^/(admin|root)'}"), BLOCK));
        return Stream.of(
                edit(
                        "adding a tool beside patterns",
                        agent(regexes, rule("tools", MCP, allow("read_file"))),
                        "read_file",
                        "read_file, move_file",
                        1,
                        "move_file",
                        0),
                new Edit(
                        "reordering patterns that start differently",
                        agent(admin, open),
                        agent(open, admin),
                        0,
                        "allows no call",
                        0),
                edit("narrowing a pattern", regex, "(admin|root)", "admin", 1, "/root", 3),
                edit("respelling a pattern", regex, "admin|root", "root|admin", 3, "the regex ^/(root|admin)", 3),
                edit(
                        "changing a callout",
                        agent(rule("r", MCP, "httpCallout: {provider: {name: one}, request: {}}")),
                        "one",
                        "two",
                        3,
                        "the callout to two",
                        3),
                edit(
                        "changing a template",
                        agent(rule("r", MCP, "headerManipulation: {set: [{name: x, value: '{{ .Pod.Name }}'}]}")),
                        "Name",
                        "IP",
                        3,
                        "the template for the header x",
                        3),
                edit(
                        "changing what a template reads",
                        "--- {apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: team}, data: {k: one}}\n"
                                + profile(
                                        "p",
                                        AGENT + ", inputs: [{name: c, configMap: {name: c}}]",
                                        rule(
                                                "r",
                                                MCP,
                                                "headerManipulation: {set: [{name: x, value: '{{ .Inputs.c.k }}'}]}")),
                        "one",
                        "two",
                        3,
                        "the template",
                        3),
                edit(
                        "changing a plain header",
                        agent(rule("r", MCP, "headerManipulation: {set: [{name: x, value: a}]}")),
                        "value: a",
                        "value: b",
                        0,
                        "allows no call",
                        0));
    }

    static Stream<Edit> credentials() {
        String key = agent(rule("key", "domains: [api.test], schemes: [https]", KEY));
        return Stream.of(
                edit(
                        "a wildcard host for a credential",
                        key,
                        "api.test",
                        "'*.test'",
                        1,
                        "Secret team/key now goes to other.test",
                        0),
                edit("a credential over plain HTTP", SECRET + key, ", schemes: [https]", "", 1, "http://api.test/", 0),
                edit("a credential for more Pods", key, AGENT, "selector: {}", 1, "with no labels", 0),
                edit("another credential", key, "{name: key}", "{name: admin}", 1, "Secret team/admin", 1),
                edit(
                        "a credential in another header",
                        key,
                        "apiKey: {",
                        "apiKey: {targetHeader: x-key, ",
                        3,
                        "tokenTransformation with Secret team/key",
                        3),
                edit(
                        "renaming a credential's rule",
                        key,
                        "name: key, match",
                        "name: api, match",
                        0,
                        "allows no call",
                        0),
                edit(
                        "going on without a credential",
                        key,
                        "credentialRef",
                        "failStrategy: Allow, credentialRef",
                        1,
                        "TRACE https://api.test/",
                        0),
                new Edit(
                        "another credential having the last word",
                        agent(rule("a", MCP, KEY), rule("b", MCP, KEY.replace("name: key", "name: low"))),
                        agent(rule("b", MCP, KEY.replace("name: key", "name: low")), rule("a", MCP, KEY)),
                        3,
                        "Secret team/key",
                        3),
                new Edit(
                        "no longer standing in for an OAuth endpoint",
                        agent(
                                rule(
                                        "r",
                                        MCP,
                                        "tokenTransformation: {type: OAuth2, credentialRef: {credentialProvider: {name: k}}, oauth2: {operation: {token: {}}}}")),
                        "",
                        1,
                        "oauth_",
                        3),
                edit("rotating a Secret", SECRET + key, "enough", "enough-new", 0, "0 policies differ", 0),
                new Edit("supplying a Secret", key, SECRET + key, 1, "credential_failed", 0));
    }

    static Stream<Edit> trafficPolicies() {
        String reject = "{action: reject, to: [{cidr: 10.0.0.0/8}]}";
        String other = "{action: allow, to: [{fqdn: b.test}]}";
        return Stream.of(
                edit(
                        "a wildcard host",
                        traffic(ONLY_MCP),
                        "mcp.test",
                        "'*.test'",
                        1,
                        "other.test:443 can now be reached",
                        1),
                edit(
                        "another host",
                        traffic(ONLY_MCP),
                        "{fqdn: mcp.test}",
                        "{fqdn: mcp.test}, {fqdn: b.test}",
                        1,
                        "b.test:443",
                        0),
                edit(
                        "a range of ports",
                        traffic("{action: allow, ports: [{port: 443}]}"),
                        "443",
                        "443, endPort: 444",
                        1,
                        ":444",
                        0),
                new Edit(
                        "reordering allows",
                        traffic(ONLY_MCP, other),
                        traffic(other, ONLY_MCP),
                        0,
                        "allows no call",
                        0),
                new Edit(
                        "an allow ahead of a reject",
                        traffic(reject, ONLY_MCP),
                        traffic(ONLY_MCP, reject),
                        1,
                        "mcp.test resolves to 10.0.0.1",
                        0),
                new Edit("deleting a TrafficPolicy", traffic(ONLY_MCP), "", 1, "no_traffic_rule", 0),
                edit(
                        "splitting a range",
                        traffic(reject, "{action: allow}"),
                        "{cidr: 10.0.0.0/8}",
                        "{cidr: 10.0.0.0/9}, {cidr: 10.128.0.0/9}",
                        0,
                        "allows no call",
                        0),
                edit(
                        "a Service in no file",
                        traffic(ONLY_MCP),
                        "{fqdn: mcp.test}",
                        "{fqdn: mcp.test}, {service: {name: db}}",
                        1,
                        "belongs to Service team/db",
                        0),
                edit(
                        "another address for a Service",
                        traffic("{action: allow, to: [{service: {name: db}}]}")
                                + "--- {apiVersion: v1, kind: Service, metadata: {name: db, namespace: team}, spec: {clusterIP: 10.1.0.1}}",
                        "10.1.0.1",
                        "10.1.0.2",
                        3,
                        "other addresses",
                        3),
                edit(
                        "a wider workload",
                        traffic("{action: allow, to: [{workload: {namespace: db, selector: {a: b, c: d}}}]}"),
                        ", c: d",
                        "",
                        1,
                        "a Pod of db with {a=b}",
                        0),
                edit(
                        "more sources",
                        traffic("{action: allow, from: [{cidr: 10.0.0.0/24}]}"),
                        "/24",
                        "/16",
                        1,
                        "the Pod's address is 10.0.",
                        0),
                edit(
                        "a UDP port",
                        traffic("{action: allow, ports: [{port: 443}]}"),
                        "{port: 443}",
                        "{port: 443}, {protocol: UDP, port: 53}",
                        3,
                        "UDP",
                        0),
                edit(
                        "wider ingress",
                        policy(
                                "TrafficPolicy",
                                "t",
                                AGENT + ", ingress: {rules: [{action: allow, from: [{cidr: 10.0.0.0/24}]}]}"),
                        "/24",
                        "/16",
                        3,
                        "from 10.0.",
                        0));
    }

    static Stream<Edit> guards() {
        String limit = guard("tools: [{names: [read_file], rateLimit: {calls: 60, per: 1m}}]");
        String shared = limit.replace("mcp.test", "a.test, b.test");
        String marks = MARKED + guard("tools: [{names: [read_mail], marks: [private]}]");
        String secrets = guard("secrets: {inRequests: Deny, inReplies: Deny}");
        return Stream.of(
                new Edit(
                        "deleting a guard",
                        TOOLS + guard(WORKSPACE),
                        TOOLS,
                        1,
                        "no longer held to the expression pathWithin",
                        0),
                edit("renaming a guard", TOOLS + guard(WORKSPACE), "name: g", "name: h", 0, "allows no call", 0),
                edit(
                        "a guarded tool added",
                        agent(rule("tools", MCP, allow("a"))) + guard(WORKSPACE),
                        "[a]",
                        "[a, read_file]",
                        1,
                        "{\"path\":\"/workspace/x\"}",
                        0),
                edit(
                        "a rule on a tool that is denied anyway",
                        TOOLS + guard(WORKSPACE.replace("read_file", "other")),
                        "/workspace",
                        "/",
                        0,
                        "allows no call",
                        0),
                edit("a wider expression", guard(WORKSPACE), "/workspace", "/", 1, "argument_denied", 3),
                edit(
                        "a respelt expression",
                        guard(WORKSPACE),
                        "/workspace",
                        "/workspace/",
                        3,
                        "the expression pathWithin(args.path, \"/workspace\")",
                        3),
                edit("raising a rate limit", limit, "60", "61", 1, "the limit of 60 calls in 60 seconds", 0),
                edit("a slower limit in a shorter window", limit, "60, per: 1m", "1, per: 2s", 0, "allows no call", 1),
                new Edit(
                        "splitting a count",
                        shared,
                        limit.replace("mcp.test", "a.test")
                                + limit.replace("mcp.test", "b.test").replace("name: g", "name: h"),
                        3,
                        "separate counts",
                        0),
                edit(
                        "dropping an approval",
                        guard("tools: [{names: [a, b], approval: {}}]"),
                        "a, b",
                        "a",
                        1,
                        "waits for approval",
                        0),
                edit(
                        "a condition on an approval",
                        guard("tools: [{approval: {}}]"),
                        "approval: {}",
                        "approval: {when: 'args.force == true'}",
                        1,
                        "\"force\"",
                        0),
                edit(
                        "another pin",
                        guard("tools: [{names: [a], pin: 'sha256:" + "a".repeat(64) + "'}]"),
                        "aaaa'",
                        "bbbb'",
                        1,
                        "tool_changed",
                        1),
                edit(
                        "leaving another mark",
                        marks,
                        "marks: [private]",
                        "marks: [privat]",
                        1,
                        "leaves the mark private only under OLD",
                        0),
                new Edit(
                        "adding a mark",
                        guard("prompts: {allow: []}"),
                        marks.replace("tools:", "prompts: {allow: []}, tools:"),
                        0,
                        "allows no call",
                        1),
                edit(
                        "a mark that nothing reads",
                        guard("tools: [{marks: [one]}]"),
                        "one",
                        "two",
                        0,
                        "allows no call",
                        0),
                edit(
                        "exempting a tool from the search",
                        secrets,
                        "inRequests",
                        "exceptTools: [a], inRequests",
                        1,
                        "secret_in_request",
                        0),
                edit(
                        "redacting replies",
                        secrets,
                        "inReplies: Deny",
                        "inReplies: Redact",
                        1,
                        "the reply is redacted",
                        0),
                new Edit("losing a Secret that is searched for", SECRET + secrets, secrets, 3, "no longer among", 0),
                edit(
                        "more resources",
                        guard("resources: {allow: ['file:///a/*']}"),
                        "/a/*",
                        "/*",
                        1,
                        "resources/read",
                        0),
                edit("more prompts", guard("prompts: {allow: [a]}"), "[a]", "[a, b]", 1, "the prompt b", 0),
                edit(
                        "listing denied tools",
                        TOOLS + guard("hideDeniedTools: true"),
                        "true",
                        "false",
                        1,
                        "the list shows other_tool",
                        0),
                new Edit(
                        "dropping a rule on the body",
                        guard("require: [{expression: '!has(body.mcp_servers)'}]"),
                        guard("denyAs: Http"),
                        1,
                        "mcp_servers",
                        0));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource({"profiles", "patternsAndTemplates", "credentials", "trafficPolicies", "guards"})
    void anEditAndItsUndoingGetTheirAnswers(Edit edit) {
        DiffReport report = Yaml.diff(edit.before(), edit.after());
        DiffReport back = Yaml.diff(edit.after(), edit.before());

        assertThat(report.exitCode()).as(report.text()).isEqualTo(edit.exit());
        assertThat(report.text()).contains(edit.says());
        assertThat(back.exitCode()).as("undone: " + back.text()).isEqualTo(edit.undone());
    }

    @Test
    void profilesThatEachSelectOnTheirOwnLabelDoNotMultiply() {
        String others = IntStream.range(0, 200)
                .mapToObj(i -> profile(
                        "p" + i,
                        "selector: {matchLabels: {k" + i + ": x}}",
                        rule("r", MCP, allow("read_file, move_file"))))
                .collect(Collectors.joining());

        DiffReport report = Differ.compare(
                Yaml.snapshot(others + TOOLS.replace("read_file", "read_file, move_file")),
                Yaml.snapshot(others + TOOLS),
                Yaml.BLOCKED,
                5_000);

        assertThat(report.exitCode()).as(report.text()).isZero();
    }

    @Test
    void aCaseThatExplodesIsUndecided() {
        String others = IntStream.range(0, 40)
                .mapToObj(i -> profile("p" + i, "selector: {matchLabels: {k" + i + ": x}}", rule("r", MCP, BYPASS)))
                .collect(Collectors.joining());

        DiffReport report = Differ.compare(Yaml.snapshot(others), Yaml.snapshot(others + TOOLS), Yaml.BLOCKED, 5_000);

        assertThat(report.exitCode()).isEqualTo(3);
        assertThat(report.text()).contains("limit of 5000 cases", "SecurityProfile team/p");
    }

    @Test
    void aFieldThatDiffWasNotTaughtIsNamed() {
        Map<Class<?>, String> older = Map.of(ToolGuard.RateLimit.class, "calls");
        ToolGuard.RateLimit limit = new ToolGuard.RateLimit(1, Duration.ofSeconds(1));

        assertThat(Fingerprint.otherDifferences(limit, new ToolGuard.RateLimit(1, Duration.ofSeconds(2)), older))
                .containsExactly("per");
        assertThat(Fingerprint.otherDifferences(limit, new ToolGuard.RateLimit(2, Duration.ofSeconds(1)), older))
                .isEmpty();
    }

    @Test
    void diffHasBeenTaughtEveryFieldOfToday() {
        Understood.FIELDS.forEach((type, fields) -> assertThat(type.getRecordComponents())
                .extracting(RecordComponent::getName)
                .containsExactlyInAnyOrder(fields.split(" ", -1)));
    }
}

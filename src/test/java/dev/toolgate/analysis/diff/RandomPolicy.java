package dev.toolgate.analysis.diff;

import dev.toolgate.analysis.check.Manifests;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Writes a policy by a list of choices, so that another list that differs in one place gives a small edit. */
final class RandomPolicy {
    private final Map<String, Integer> choices = new LinkedHashMap<>();
    private final List<String> used = new ArrayList<>();
    private final Random random;

    RandomPolicy(Random random) {
        this.random = random;
    }

    /** Makes one of the choices behind the last {@link #yaml} again. */
    void mutate() {
        choices.remove(used.get(random.nextInt(used.size())));
    }

    String yaml() {
        used.clear();
        StringBuilder yaml = new StringBuilder();
        for (String id : List.of("p0", "p1", "p2")) {
            yaml.append(object(
                    id,
                    pick(id + "kind", "SecurityProfile", "SecurityProfile", "GlobalSecurityProfile", ""),
                    () -> "priority: " + pick(id + "priority", "1", "2", "3") + ", rules: " + some(id + "r", this::rule)
                            + maybe(id + "tcp", 5, () -> ", tcpRules: " + some(id + "t", this::tcpRule))));
        }
        for (String id : List.of("t0", "t1")) {
            yaml.append(object(
                    id,
                    pick(id + "kind", "TrafficPolicy", "GlobalTrafficPolicy", "", "", "", ""),
                    () -> "priority: " + pick(id + "priority", "1", "2") + ", egress: {rules: "
                            + some(id + "r", this::trafficRule)
                                    .replaceFirst("]$", pick(id + "end", "]", ", {action: allow}]"))
                            + "}"));
        }
        for (String id : List.of("g0", "g1")) {
            yaml.append(object(
                    id,
                    pick(id + "kind", "ToolGuard", "GlobalToolGuard", "", ""),
                    () -> "match: [" + match(id + "m") + "], tools: " + some(id + "e", this::entry)
                            + maybe(
                                    id + "res",
                                    3,
                                    () -> ", resources: {allow: [" + pick(id + "uri", "'a:/*'", "'a:/b'", "'*'") + "]}")
                            + maybe(
                                    id + "sec",
                                    4,
                                    () -> ", secrets: {inRequests: Deny, exceptTools: ["
                                            + pick(id + "except", "", "read") + "]}")));
        }
        return yaml.toString();
    }

    private String object(String id, String kind, Supplier<String> spec) {
        if (kind.isEmpty()) {
            return "";
        }
        String namespace = kind.startsWith("Global")
                ? ""
                : ", namespace: " + pick(id + "ns", "team", "team", "team", "agentio-system");
        String mode = kind.contains("Traffic")
                ? ""
                : maybe(id + "observe", 8, () -> ", annotations: {toolgate.dev/mode: observe}");
        return Manifests.policy(
                kind,
                id + namespace + mode,
                "selector: "
                        + pick(
                                id + "selector",
                                "{}",
                                "{}",
                                "{}",
                                "{matchLabels: {app: a}}",
                                "{matchLabels: {tier: x}}",
                                "{matchExpressions: [{key: app, operator: NotIn, values: [a]}]}",
                                "{matchExpressions: [{key: app, operator: Exists}]}")
                        + ", " + spec.get());
    }

    private String rule(String id) {
        String kind = pick(
                id + "action",
                "tools",
                "tools",
                "tools",
                "block: {}",
                "block: {}",
                "bypass: true",
                "bypass: true",
                "key",
                "tls");
        if (kind.equals("tls")) {
            return Manifests.rule(
                    id,
                    "domains: [" + domain(id) + "]",
                    "tls: {action: " + pick(id + "tls", "Passthrough", "Deny") + "}");
        }
        String actions = switch (kind) {
            case "tools" ->
                "mcpToolPolicy: {defaultAction: %s, unsupportedVersionAction: %s, rules: [{method: tools/call, toolNames: [%s], action: %s}]}"
                        .formatted(
                                pick(id + "default", "allow", "deny"),
                                pick(id + "version", "deny", "deny", "passthrough"),
                                pick(id + "names", "read", "write", "read, write"),
                                pick(id + "verdict", "allow", "deny"));
            case "key" ->
                "tokenTransformation: {credentialRef: {credentialProvider: {name: k}}, apiKey: {valueTemplate: '{{ .Token }}'}}";
            default -> kind;
        };
        return "{name: %s, match: [%s], actions: {%s}}".formatted(id, match(id), actions);
    }

    private String match(String id) {
        return "{domains: [" + domain(id) + "]"
                + maybe(
                        id + "path",
                        2,
                        () -> ", paths: ["
                                + pick(
                                        id + "paths",
                                        "{value: /a}",
                                        "{value: /a/}",
                                        "{value: /a/b}",
                                        "{type: Exact, value: /a}",
                                        "{type: Exact, value: /A/b}",
                                        "{type: Regex, value: b$}",
                                        "{type: Regex, value: '^/a/.+'}",
                                        "{type: Regex, value: '^/ab?$'}",
                                        "{type: Regex, value: '^/b|c'}")
                                + "]")
                + maybe(id + "method", 7, () -> ", methods: [" + pick(id + "methods", "GET", "POST") + "]")
                + maybe(id + "scheme", 7, () -> ", schemes: [" + pick(id + "schemes", "http", "https") + "]")
                + maybe(id + "port", 7, () -> ", ports: [" + pick(id + "ports", "443", "80") + "]")
                + maybe(
                        id + "header",
                        6,
                        () -> ", headers: [{name: x, "
                                + pick(id + "headers", "value: red", "type: Prefix, value: r", "type: Regex, value: d$")
                                + "}]")
                + maybe(id + "query", 9, () -> ", queryParams: [{name: q, value: v}]") + "}";
    }

    private String domain(String id) {
        return pick(id + "domain", "a.test", "a.test", "a.test", "b.test", "'*.test'", "'*'", "10.0.0.1");
    }

    private String tcpRule(String id) {
        return "{name: %s, action: %s, match: [{cidrs: [%s], ports: [%s]}]}"
                .formatted(id, pick(id + "action", "Allow", "Deny"), cidr(id), pick(id + "ports", "", "443"));
    }

    private String trafficRule(String id) {
        return "{action: " + pick(id + "action", "allow", "allow", "reject") + ", to: ["
                + pick(id + "to", "{fqdn: a.test}", "{fqdn: b.test}", "{fqdn: '*.test'}", "{cidr: " + cidr(id) + "}")
                + "]"
                + maybe(
                        id + "port",
                        3,
                        () -> ", ports: [" + pick(id + "ports", "{port: 443}", "{port: 80, endPort: 443}") + "]")
                + "}";
    }

    private String cidr(String id) {
        return pick(id + "cidr", "10.0.0.0/8", "10.0.0.0/24", "0.0.0.0/0");
    }

    private String entry(String id) {
        return "{names: [" + pick(id + "names", "", "read", "write") + "], "
                + pick(
                        id + "what",
                        "require: [{expression: 'args.n < 5'}]",
                        "require: [{expression: 'args.n < 9'}]",
                        "approval: {}",
                        "approval: {when: 'args.n > 5'}",
                        "rateLimit: {calls: 2, per: 1m}",
                        "rateLimit: {calls: 4, per: 1m}")
                + "}";
    }

    private String some(String id, UnaryOperator<String> item) {
        return Stream.of(pick(id + "items", "0", "1", "0 1", "1 0").split(" ", -1))
                .map(number -> item.apply(id + number))
                .toList()
                .toString();
    }

    private String maybe(String id, int times, Supplier<String> text) {
        return choice(id) % times == 0 ? text.get() : "";
    }

    private String pick(String id, String... options) {
        return options[choice(id) % options.length];
    }

    private int choice(String id) {
        used.add(id);
        return choices.computeIfAbsent(id, unused -> random.nextInt(Integer.MAX_VALUE));
    }
}

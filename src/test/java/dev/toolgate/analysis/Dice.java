package dev.toolgate.analysis;

import dev.toolgate.stage.Stage;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Makes policies from a small vocabulary, so that their rules often meet each other and a request. */
final class Dice {
    private final Random random;
    private final int port;

    Dice(long seed, int port) {
        this.random = new Random(seed * 0x9E3779B97F4A7C15L);
        this.port = port;
    }

    String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }

    boolean oneIn(int times) {
        return random.nextInt(times) == 0;
    }

    String policy() {
        List<String> objects = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            String kind = pick("SecurityProfile", "SecurityProfile", "GlobalSecurityProfile");
            objects.add(object(
                    kind, "p" + i, oneIn(4), "priority: " + random.nextInt(3) + ", rules: " + some(3, this::rule)));
        }
        if (oneIn(2)) {
            String rules = some(2, i -> trafficRule())
                    .replaceFirst("]$", pick("]", ", {action: allow}]", ", {action: allow}]"));
            objects.add(object("TrafficPolicy", "t", false, "egress: {rules: " + rules + "}"));
        }
        if (oneIn(2)) {
            objects.add(object(
                    "ToolGuard",
                    "g",
                    oneIn(4),
                    "match: [" + match() + "], tools: [{require: "
                            + "[{expression: 'pathWithin(args.path, \"/workspace\")', message: outside}]}]"));
        }
        return String.join("---\n", objects);
    }

    private String object(String kind, String name, boolean observing, String spec) {
        return """
                apiVersion: %s/v1alpha1
                kind: %s
                metadata: {name: %s%s, annotations: {toolgate.dev/mode: %s}}
                spec: {selector: %s, %s}
                """.formatted(
                        kind.equals("ToolGuard") ? "toolgate.dev" : "agents.kruise.io",
                        kind,
                        name,
                        kind.startsWith("Global") ? "" : ", namespace: " + (oneIn(8) ? "others" : "agents"),
                        observing ? "observe" : "enforce",
                        pick("{}", "{}", "{matchLabels: {app: research}}", "{matchLabels: {app: builder}}"),
                        spec);
    }

    private String rule(int number) {
        if (oneIn(8)) {
            return "{name: r%d, match: [{domains: [%s]}], actions: {tls: {action: %s}}}"
                    .formatted(number, domain(), pick("Passthrough", "Deny"));
        }
        String tools =
                "mcpToolPolicy: {defaultAction: %s, unsupportedVersionAction: %s, rules: [{method: tools/call, toolNames: [%s], action: %s}]}"
                        .formatted(
                                pick("allow", "deny"),
                                pick("deny", "passthrough"),
                                pick("read", "write"),
                                pick("allow", "deny"));
        String credential =
                "tokenTransformation: {credentialRef: {secret: {name: missing}}, apiKey: {valueTemplate: x}}";
        String headers = "headerManipulation: {set: [{name: x-seen, value: yes}]}";
        return "{name: r%d, match: %s, actions: {%s}}"
                .formatted(
                        number,
                        some(2, i -> match()),
                        pick(
                                tools,
                                tools,
                                tools,
                                "block: {}",
                                "bypass: true",
                                headers,
                                oneIn(3) ? credential : headers));
    }

    private String match() {
        return "{domains: [" + domain() + "]"
                + maybe(
                        2,
                        ", paths: [" + pick("{value: /mcp}", "{type: Exact, value: /mcp}", "{type: Regex, value: min$}")
                                + "]")
                + maybe(6, ", methods: [" + pick("GET", "POST") + "]")
                + maybe(6, ", schemes: [" + pick("http", "https") + "]")
                + maybe(8, ", ports: [" + port + "]")
                + maybe(6, ", headers: [{name: X-Team, value: red}]")
                + maybe(6, ", queryParams: [{name: team, value: red}]")
                + "}";
    }

    private String trafficRule() {
        return "{action: " + pick("allow", "reject") + ", to: ["
                + pick("{fqdn: " + Stage.MCP + "}", "{fqdn: '*.test'}", "{cidr: 127.0.0.1/32}") + "]"
                + maybe(2, ", ports: [{port: " + port + "}]") + "}";
    }

    private String domain() {
        return pick(Stage.MCP, Stage.MCP, "'*.example.com'", Stage.OTHER, "'*'");
    }

    private String maybe(int times, String text) {
        return oneIn(times) ? text : "";
    }

    private String some(int most, IntFunction<String> item) {
        return IntStream.rangeClosed(0, random.nextInt(most))
                .mapToObj(item)
                .collect(Collectors.joining(", ", "[", "]"));
    }
}

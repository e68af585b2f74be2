package dev.toolgate.analysis.check;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import java.util.List;

/** Small manifests, one to a line. */
public final class Manifests {
    public static final String AGENT = "selector: {matchLabels: {app: agent}}";
    static final String OTHER = "selector: {matchLabels: {app: other}}";
    static final String ALL = "selector: {}";
    static final String OBSERVE = ", annotations: {toolgate.dev/mode: observe}";
    public static final String MCP = "domains: [mcp.test]";
    static final String READ = "{method: tools/call, toolNames: [read], action: allow}";
    static final String ALLOW_LIST = "mcpToolPolicy: {rules: [" + READ + "]}";
    static final String POD = core("Pod", "name: a, namespace: team, labels: {app: agent, tier: low}", "status: {}");

    private Manifests() {}

    static String core(String kind, String metadata, String rest) {
        return "--- {apiVersion: v1, kind: %s, metadata: {%s}, %s}\n".formatted(kind, metadata, rest);
    }

    /** {@code name} may go on with more of the metadata. A namespaced kind is in {@code team}. */
    public static String policy(String kind, String name, String spec) {
        return "--- {apiVersion: %s/v1alpha1, kind: %s, metadata: {name: %s%s}, spec: {%s}}\n"
                .formatted(
                        kind.endsWith("Guard") ? "toolgate.dev" : "agents.kruise.io",
                        kind,
                        name,
                        kind.startsWith("Global") || name.contains("namespace:") ? "" : ", namespace: team",
                        spec);
    }

    public static String profile(String name, String head, String... rules) {
        return policy("SecurityProfile", name, head + ", rules: " + List.of(rules));
    }

    static String global(String name, String head, String... rules) {
        return policy("GlobalSecurityProfile", name, head + ", rules: " + List.of(rules));
    }

    public static String agent(String... rules) {
        return profile("p", AGENT, rules);
    }

    public static String rule(String name, String match, String actions) {
        return "{name: %s, match: [{%s}], actions: {%s}}".formatted(name, match, actions);
    }

    static String traffic(String name, String head, String... rules) {
        return policy("TrafficPolicy", name, head + ", egress: {rules: " + List.of(rules) + "}");
    }

    static String guard(String name, String head, String match) {
        return policy("ToolGuard", name, head + ", match: [{" + match + "}]");
    }

    static Snapshot snapshot(String yaml, EngineOptions options) {
        ManifestFile file = ManifestFile.ofYaml("test.yaml", yaml.getBytes(UTF_8));
        assertThat(file.problems()).isEmpty();
        assertThat(file.objects()).flatMap(object -> object.problems()).isEmpty();
        return Snapshot.of(file.objects(), options, new BlockedAddresses(List.of(), address -> false));
    }

    static CheckReport check(String yaml, EngineOptions options) {
        return Checker.check(snapshot(yaml, options).inventory(), options, "test.yaml");
    }

    static List<String> codes(String yaml, EngineOptions options) {
        return check(yaml, options)
                .json()
                .get("findings")
                .valueStream()
                .map(finding -> finding.get("code").asString())
                .toList();
    }

    static List<String> codes(String yaml) {
        return codes(yaml, EngineOptions.DEFAULTS);
    }
}

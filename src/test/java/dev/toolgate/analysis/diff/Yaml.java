package dev.toolgate.analysis.diff;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import java.util.List;

/** Small manifests, one to a line. */
final class Yaml {
    static final BlockedAddresses BLOCKED = new BlockedAddresses(List.of(), listener -> false);
    static final String AGENT = "selector: {matchLabels: {app: agent}}";
    static final String MCP = "domains: [mcp.test]";

    private Yaml() {}

    /** {@code name} may go on with more of the metadata. A namespaced kind is in {@code team}. */
    static String object(String kind, String name, String spec) {
        return "--- {apiVersion: %s/v1alpha1, kind: %s, metadata: {name: %s%s}, spec: {%s}}\n"
                .formatted(
                        kind.endsWith("Guard") ? "toolgate.dev" : "agents.kruise.io",
                        kind,
                        name,
                        kind.startsWith("Global") || name.contains("namespace:") ? "" : ", namespace: team",
                        spec);
    }

    static String profile(String name, String head, String... rules) {
        return object("SecurityProfile", name, head + ", rules: " + List.of(rules));
    }

    static String agent(String... rules) {
        return profile("p", AGENT, rules);
    }

    static String rule(String name, String match, String actions) {
        return "{name: %s, match: [{%s}], actions: {%s}}".formatted(name, match, actions);
    }

    static String allow(String tools) {
        return "mcpToolPolicy: {rules: [{method: tools/call, toolNames: [" + tools + "], action: allow}]}";
    }

    static String traffic(String... rules) {
        return object("TrafficPolicy", "t", AGENT + ", egress: {rules: " + List.of(rules) + "}");
    }

    static String guard(String spec) {
        return object("ToolGuard", "g", AGENT + ", match: [{" + MCP + "}], " + spec);
    }

    static Snapshot snapshot(String yaml) {
        ManifestFile file = ManifestFile.ofYaml("test.yaml", yaml.getBytes(UTF_8));
        assertThat(file.problems()).as(yaml).isEmpty();
        assertThat(file.objects()).as(yaml).flatMap(object -> object.problems()).isEmpty();
        return Snapshot.of(file.objects(), EngineOptions.DEFAULTS, BLOCKED);
    }

    static DiffReport diff(String before, String after) {
        return Differ.compare(snapshot(before), snapshot(after), BLOCKED, Differ.MAX_CASES);
    }
}

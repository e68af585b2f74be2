package dev.toolgate.analysis.diff;

import static dev.toolgate.analysis.check.Manifests.AGENT;
import static dev.toolgate.analysis.check.Manifests.MCP;
import static dev.toolgate.analysis.check.Manifests.policy;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.analysis.check.Manifests;
import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import java.util.List;

/** What comparisons need besides {@link Manifests}. */
final class Yaml {
    static final BlockedAddresses BLOCKED = new BlockedAddresses(List.of(), listener -> false);

    private Yaml() {}

    static String allow(String tools) {
        return "mcpToolPolicy: {rules: [{method: tools/call, toolNames: [" + tools + "], action: allow}]}";
    }

    static String traffic(String... rules) {
        return policy("TrafficPolicy", "t", AGENT + ", egress: {rules: " + List.of(rules) + "}");
    }

    static String guard(String spec) {
        return policy("ToolGuard", "g", AGENT + ", match: [{" + MCP + "}], " + spec);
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

package dev.toolgate.analysis.learn;

import com.google.common.collect.Multiset;
import dev.toolgate.net.Authority;
import java.util.List;
import java.util.SortedMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The policy learnt from a decision log. Any text in it may come from a sandbox, and is untrusted. */
public final class LearnedPolicy {
    final String namespace;
    final String name;
    final SortedMap<String, String> selector;
    final String pods;
    final SortedMap<Authority, Usage> granted;
    final Multiset<String> notGranted;
    private final List<String> warnings;

    LearnedPolicy(
            String namespace,
            String name,
            SortedMap<String, String> selector,
            String pods,
            SortedMap<Authority, Usage> granted,
            Multiset<String> notGranted,
            List<String> warnings) {
        this.namespace = namespace;
        this.name = name;
        this.selector = selector;
        this.pods = pods;
        this.granted = granted;
        this.notGranted = notGranted;
        this.warnings = List.copyOf(warnings);
    }

    /** Where the policy is wider or narrower than what the Pods did. */
    public List<String> warnings() {
        return warnings;
    }

    public String yaml() {
        return new LearnedPolicyYaml(this).toString();
    }

    public JsonNode json() {
        ObjectNode json = JsonMapper.shared().createObjectNode().put("manifests", yaml());
        ArrayNode destinations = json.putArray("granted");
        granted.forEach((destination, usage) -> usage.tools()
                .forEachEntry(destinations
                        .addObject()
                        .put("host", destination.host().text())
                        .put("port", destination.port())
                        .put("calls", usage.calls())
                        .putObject("tools")::put));
        ArrayNode listed = json.putArray("notGranted");
        notGranted.forEachEntry(
                (call, calls) -> listed.addObject().put("call", call).put("calls", calls));
        warnings.forEach(json.putArray("warnings")::add);
        return json;
    }

    static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }
}

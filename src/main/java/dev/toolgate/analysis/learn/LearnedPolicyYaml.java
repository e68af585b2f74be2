package dev.toolgate.analysis.learn;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import dev.toolgate.manifest.Kind;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import dev.toolgate.net.Text;
import java.net.Inet6Address;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.Yaml;

/**
 * Writes a {@link LearnedPolicy} as manifests. Text from a sandbox must go through {@link #quote} or {@link #comment}.
 */
final class LearnedPolicyYaml {
    // The TrafficPolicy schema's limits.
    private static final int MAX_RULES = 50;
    private static final int MAX_PEERS = 20;
    private static final int MAX_LISTED = 200;
    private static final int MAX_HOST_IN_NAME = 200;

    private record Egress(int port, List<Authority> destinations) {}

    private final LearnedPolicy learned;
    private final StringBuilder text = new StringBuilder();
    private final Yaml scalars;
    private final Multiset<String> ruleNames = HashMultiset.create();

    LearnedPolicyYaml(LearnedPolicy learned) {
        this.learned = learned;
        DumperOptions options = new DumperOptions();
        options.setDefaultScalarStyle(DumperOptions.ScalarStyle.DOUBLE_QUOTED);
        options.setNonPrintableStyle(DumperOptions.NonPrintableStyle.ESCAPE);
        options.setSplitLines(false);
        // Escape all but ASCII, so that look-alike letters cannot disguise a name.
        options.setAllowUnicode(false);
        scalars = new Yaml(options);
        preface();
        traffic();
        profile();
    }

    private void preface() {
        long calls = learned.granted.values().stream().mapToLong(Usage::calls).sum();
        line(comment("Learnt from " + LearnedPolicy.count(calls, "call") + " by " + learned.pods + "."));
        line("# It grants whatever they did, wanted or not: read it before you enforce it.");
        learned.warnings().forEach(warning -> line(comment("Warning: " + warning + ".")));
        if (!learned.notGranted.isEmpty()) {
            line("#\n# Not granted:");
        }
        learned.notGranted.entrySet().stream()
                .limit(MAX_LISTED)
                .forEach(call -> line(
                        comment("  " + call.getElement() + " (" + LearnedPolicy.count(call.getCount(), "call") + ")")));
        int rest = learned.notGranted.elementSet().size() - MAX_LISTED;
        if (rest > 0) {
            line("#   and " + rest + " more, which --output json lists");
        }
    }

    private void traffic() {
        SortedMap<Integer, List<Authority>> byPort = new TreeMap<>();
        learned.granted
                .keySet()
                .forEach(destination -> byPort.computeIfAbsent(destination.port(), port -> new ArrayList<>())
                        .add(destination));
        List<Egress> rules = new ArrayList<>();
        byPort.forEach(
                (port, all) -> Lists.partition(all, MAX_PEERS).forEach(part -> rules.add(new Egress(port, part))));
        // Policies that select one Pod are evaluated in order, so a long list of rules can be split across several.
        List<List<Egress>> policies = rules.isEmpty() ? List.of(rules) : Lists.partition(rules, MAX_RULES);
        for (int i = 0; i < policies.size(); i++) {
            head(Kind.TRAFFIC_POLICY, i == 0 ? learned.name : learned.name + "-" + (i + 1));
            line("  egress:\n    rules:" + (rules.isEmpty() ? " []" : ""));
            policies.get(i).forEach(this::egress);
        }
    }

    private void egress(Egress rule) {
        line("      - action: allow\n        ports: [{protocol: TCP, port: " + rule.port() + "}]\n        to:");
        for (Authority destination : rule.destinations()) {
            Host host = destination.host();
            String peer = host.isAddress()
                    ? "cidr: " + quote(host.text() + (host.address() instanceof Inet6Address ? "/128" : "/32"))
                    : "fqdn: " + quote(host.text());
            line("          - " + peer + " # "
                    + LearnedPolicy.count(
                            requireNonNull(learned.granted.get(destination)).calls(), "call"));
        }
    }

    private void profile() {
        List<Map.Entry<Authority, Usage>> governed = learned.granted.entrySet().stream()
                .filter(entry -> entry.getValue().canBeClosed()
                        || !entry.getValue().endpoints().isEmpty())
                .toList();
        if (!governed.isEmpty()) {
            head(Kind.SECURITY_PROFILE, learned.name);
            line("  rules:");
            governed.forEach(entry -> rules(entry.getKey(), entry.getValue()));
        }
    }

    /** Every tool policy that matches must pass, so a rule for one path narrows the rule for its host. */
    private void rules(Authority destination, Usage usage) {
        Multiset<String> all = usage.tools();
        boolean closed = usage.canBeClosed();
        if (closed) {
            rule(destination, null, all);
        }
        usage.endpoints().forEach((path, tools) -> {
            if (!closed || tools.elementSet().size() < all.elementSet().size()) {
                rule(destination, path, tools);
            }
        });
    }

    private void rule(Authority destination, @Nullable String path, Multiset<String> tools) {
        String host = destination.host().text();
        String name = Ascii.truncate(host, MAX_HOST_IN_NAME, "");
        int earlier = ruleNames.add(name, 1);
        line("    - name: " + quote(earlier == 0 ? name : name + "/" + (earlier + 1)));
        line("      match:\n        - domains: [" + quote(host) + "]\n          ports: [" + destination.port() + "]");
        if (path != null) {
            line("          paths: [{type: " + (Usage.isPrefix(path) ? "Prefix" : "Exact") + ", value: " + quote(path)
                    + "}]");
        }
        line("      actions:\n        mcpToolPolicy:\n          defaultAction: deny\n          rules:");
        line("            - method: tools/call");
        // A rule with no names covers every tool.
        line(
                tools.isEmpty()
                        ? "              action: deny # no tool was called"
                        : "              action: allow\n              toolNames:");
        tools.forEachEntry(
                (tool, calls) -> line("                - " + quote(tool) + " # " + LearnedPolicy.count(calls, "call")));
    }

    private void head(Kind kind, String name) {
        line("---\napiVersion: " + kind.apiVersion() + "\nkind: " + kind);
        line("metadata:\n  name: " + quote(name) + "\n  namespace: " + quote(learned.namespace));
        line(learned.selector.isEmpty() ? "spec:\n  selector: {}" : "spec:\n  selector:\n    matchLabels:");
        learned.selector.forEach((key, value) -> line("      " + quote(key) + ": " + quote(value)));
    }

    private String quote(String scalar) {
        return scalars.dump(scalar).strip();
    }

    private static String comment(String words) {
        return "# " + Text.printable(words);
    }

    private void line(String line) {
        text.append(line).append('\n');
    }

    @Override
    public String toString() {
        return text.toString();
    }
}

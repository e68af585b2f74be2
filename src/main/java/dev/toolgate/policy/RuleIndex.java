package dev.toolgate.policy;

import dev.toolgate.manifest.Domain;
import dev.toolgate.net.Host;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A chain of rules by the hosts they name, so that a lookup costs nothing for the rules of other hosts. */
final class RuleIndex {
    /** A clause that names some host, with its rule and that rule's place in the chain. */
    record Entry(int position, CompiledRule rule, Clause clause) {}

    private final Map<String, List<Entry>> byHost = new HashMap<>();
    private final Map<String, List<Entry>> bySuffix = new HashMap<>();
    private final List<Entry> anyHost = new ArrayList<>();

    RuleIndex(List<CompiledRule> chain) {
        for (int position = 0; position < chain.size(); position++) {
            CompiledRule rule = chain.get(position);
            for (Clause clause : rule.clauses()) {
                Entry entry = new Entry(position, rule, clause);
                clause.domains().forEach(domain -> entriesOf(domain).add(entry));
            }
        }
    }

    /** The clauses that name this host, in the order of the chain. The list must not be changed. */
    List<Entry> lookup(Host host) {
        List<Entry> found = merge(anyHost, byHost.get(host.text()));
        if (!bySuffix.isEmpty()) {
            String name = host.text();
            for (int dot = name.indexOf('.'); dot >= 0; dot = name.indexOf('.', dot + 1)) {
                found = merge(found, bySuffix.get(name.substring(dot)));
            }
        }
        return found;
    }

    private List<Entry> entriesOf(Domain domain) {
        if (domain.equals(Domain.ANY)) {
            return anyHost;
        }
        String suffix = domain.suffix();
        return suffix == null
                ? byHost.computeIfAbsent(domain.text(), host -> new ArrayList<>())
                : bySuffix.computeIfAbsent(suffix, host -> new ArrayList<>());
    }

    private static List<Entry> merge(List<Entry> left, @Nullable List<Entry> right) {
        if (right == null) {
            return left;
        }
        if (left.isEmpty()) {
            return right;
        }
        List<Entry> merged = new ArrayList<>(left.size() + right.size());
        int l = 0;
        int r = 0;
        while (l < left.size() || r < right.size()) {
            boolean leftFirst = r == right.size()
                    || (l < left.size()
                            && left.get(l).position() <= right.get(r).position());
            merged.add(leftFirst ? left.get(l++) : right.get(r++));
        }
        return merged;
    }
}

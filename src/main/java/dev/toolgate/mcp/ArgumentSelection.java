package dev.toolgate.mcp;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a request's guards read of its body.
 *
 * @param rules those on a call's arguments
 * @param onBody those on the members of the body itself
 * @param secrets null if none is looked for
 */
public record ArgumentSelection(
        List<Rule> rules, List<Rule> onBody, @Nullable SecretScanner secrets) {
    public ArgumentSelection(List<Rule> rules) {
        this(rules, List.of(), null);
    }

    public ArgumentSelection with(SecretScanner scanner) {
        return new ArgumentSelection(rules, onBody, scanner);
    }

    /**
     * What one rule reads.
     *
     * @param tools the tools that the rule covers; empty for every tool
     * @param keys the keys that it reads, at any depth
     * @param all whether it may read the other arguments too
     */
    public record Rule(Set<String> tools, Set<String> keys, boolean all) {
        public Rule {
            tools = Set.copyOf(tools);
            keys = Set.copyOf(keys);
        }

        boolean reads(String argument) {
            return all || keys.contains(argument);
        }
    }

    public ArgumentSelection {
        rules = List.copyOf(rules);
    }

    /** The rules that cover the tool, or all rules if it is null, merged into one. Null if there are none. */
    @Nullable
    Rule merged(@Nullable String tool) {
        List<Rule> covering = new ArrayList<>(1);
        for (Rule rule : rules) {
            if (tool == null || rule.tools.isEmpty() || rule.tools.contains(tool)) {
                covering.add(rule);
            }
        }
        if (covering.size() < 2) {
            return covering.isEmpty() ? null : covering.get(0);
        }
        Set<String> keys = new HashSet<>();
        covering.forEach(rule -> keys.addAll(rule.keys));
        return new Rule(Set.of(), keys, covering.stream().anyMatch(Rule::all));
    }
}

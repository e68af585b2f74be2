package dev.toolgate.analysis.check;

import dev.toolgate.manifest.Actions;
import dev.toolgate.mcp.ParsedBody;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Which rule of a tool policy decides each tool.
 *
 * @param named for each name, the rule that decides it; {@code rest} decides the other names
 * @param rest the first rule with no {@code toolNames}; with none, {@code defaultAction} decides
 */
record ToolList(Actions.McpToolPolicy policy, Map<String, Actions.McpRule> named, Actions.@Nullable McpRule rest) {
    static ToolList of(Actions.McpToolPolicy policy) {
        Map<String, Actions.McpRule> named = new LinkedHashMap<>();
        for (Actions.McpRule rule : policy.rules()) {
            if (rule.method().equals(ParsedBody.Message.TOOLS_CALL)) {
                if (rule.toolNames().isEmpty()) {
                    return new ToolList(policy, named, rule);
                }
                rule.toolNames().forEach(name -> named.putIfAbsent(name, rule));
            }
        }
        return new ToolList(policy, named, null);
    }

    Actions.@Nullable McpRule deciding(String tool) {
        return named.getOrDefault(tool, rest);
    }

    boolean allows(String tool) {
        Actions.McpRule rule = named.get(tool);
        return rule == null ? allowsUnnamed() : rule.allow();
    }

    boolean allowsUnnamed() {
        return rest == null ? policy.allowByDefault() : rest.allow();
    }

    List<String> allowed() {
        return named.keySet().stream().filter(this::allows).toList();
    }

    List<String> denied() {
        return named.keySet().stream().filter(tool -> !allows(tool)).toList();
    }

    boolean deniesAny() {
        return !allowsUnnamed() || !denied().isEmpty();
    }
}

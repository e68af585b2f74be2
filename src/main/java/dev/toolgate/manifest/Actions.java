package dev.toolgate.manifest;

import dev.toolgate.manifest.syntax.Location;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a rule does. A rule with {@code tls} does nothing else but audit. */
public record Actions(
        boolean bypass,
        @Nullable Response block,
        @Nullable McpToolPolicy mcpToolPolicy,
        List<Header> setHeaders,
        List<String> removeHeaders,
        @Nullable Tls tls,
        @Nullable TokenTransformation token,
        List<Audit> audit) {

    public record Response(int statusCode, String body) {}

    public record Header(String name, String value) {}

    public record McpToolPolicy(
            List<McpRule> rules, boolean allowByDefault, boolean passUnsupportedVersion, Response denyResponse) {}

    public record McpRule(String method, List<String> toolNames, boolean allow, Location location) {}

    public enum Tls {
        PASSTHROUGH,
        DENY
    }

    /** Whether an action can deny a request, in which case the gateway must inspect the rule's traffic. */
    public boolean refuses() {
        return block != null || mcpToolPolicy != null;
    }
}

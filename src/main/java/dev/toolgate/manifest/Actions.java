package dev.toolgate.manifest;

import dev.toolgate.expression.Template;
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
        @Nullable HttpCallout callout,
        @Nullable TokenTransformation token,
        List<Audit> audit) {

    public record Response(int statusCode, String body) {}

    /** {@code template} is null for a value that is sent as it is written. */
    public record Header(
            String name, String value, @Nullable Template template) {}

    public record McpToolPolicy(
            List<McpRule> rules, boolean allowByDefault, boolean passUnsupportedVersion, Response denyResponse) {}

    public record McpRule(String method, List<String> toolNames, boolean allow, Location location) {}

    public enum Tls {
        PASSTHROUGH,
        DENY
    }

    /** The first action that can deny a request, in words. Only if one {@link #refuses}. */
    public String restraint() {
        return block != null ? "block" : mcpToolPolicy != null ? "tool policy" : "callout";
    }

    /** Whether an action can deny a request, in which case the gateway must inspect the rule's traffic. */
    public boolean refuses() {
        return block != null || mcpToolPolicy != null || callout != null;
    }
}

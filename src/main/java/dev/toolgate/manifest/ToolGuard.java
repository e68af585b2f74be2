package dev.toolgate.manifest;

import com.google.common.base.CaseFormat;
import dev.toolgate.expression.ArgumentRule;
import dev.toolgate.manifest.syntax.Location;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A ToolGuard or a GlobalToolGuard. It can only take away from what profiles allow.
 *
 * @param require conditions on the body of any JSON request
 * @param resources null if they are not restricted, like {@code prompts}
 */
public record ToolGuard(
        ObjectId id,
        Location location,
        PolicyAnnotations annotations,
        LabelSelector selector,
        List<Match> match,
        DenyAs denyAs,
        boolean hideDeniedTools,
        List<Tool> tools,
        List<Requirement> require,
        Secrets secrets,
        @Nullable List<UriPattern> resources,
        @Nullable Set<String> prompts)
        implements Policy {
    public enum DenyAs {
        TOOL_ERROR,
        JSON_RPC_ERROR,
        HTTP;

        @Override
        public String toString() {
            return CaseFormat.UPPER_UNDERSCORE.to(CaseFormat.UPPER_CAMEL, name());
        }
    }

    /**
     * Conditions on some tools, or on all if {@code names} is empty.
     *
     * @param label its path in the manifest, such as {@code tools[0]}
     */
    public record Tool(
            String label,
            Location location,
            Set<String> names,
            List<Requirement> require,
            @Nullable RateLimit rateLimit,
            @Nullable String pin,
            Set<String> marks,
            @Nullable Approval approval) {
        public boolean covers(String tool) {
            return names.isEmpty() || names.contains(tool);
        }
    }

    /** What becomes of a message that holds a secret. {@code exceptTools} are exempt in both directions. */
    public record Secrets(Action inRequests, Action inReplies, Set<String> exceptTools) {
        public enum Action {
            ALLOW,
            REDACT,
            DENY
        }

        public boolean areLookedFor() {
            return inRequests != Action.ALLOW || inReplies != Action.ALLOW;
        }

        public boolean exempt(@Nullable String tool) {
            return tool != null && exceptTools.contains(tool);
        }
    }

    public record Requirement(ArgumentRule rule, String message) {}

    public record RateLimit(int calls, Duration per) {}

    public boolean leavesMarks() {
        return tools.stream().anyMatch(entry -> !entry.marks().isEmpty());
    }

    /** Whether it has limits, pins or marks. */
    public boolean keepsState() {
        return leavesMarks() || tools.stream().anyMatch(entry -> entry.rateLimit() != null || entry.pin() != null);
    }

    @Override
    public boolean readsMarks() {
        return Policy.super.readsMarks()
                || Stream.concat(require.stream(), tools.stream().flatMap(entry -> entry.require().stream()))
                        .anyMatch(requirement -> requirement.rule().toString().contains(Mark.PREFIX))
                || tools.stream()
                        .map(Tool::approval)
                        .anyMatch(approval -> approval != null
                                && String.valueOf(approval.when()).contains(Mark.PREFIX));
    }

    /** A person must approve each call for which {@code when} holds, or every call if that is null. */
    public record Approval(@Nullable ArgumentRule when, Duration timeout) {}

    @Override
    public List<Scope> scopes() {
        return List.of(Scope.ofMatches(selector, match.stream()));
    }
}

package dev.toolgate.policy.guard;

import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.mcp.JsonRpc;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of the secrets in one message from a server.
 *
 * @param guard the strictest of those that look for them; one that observes only if none is enforced
 */
public record SecretPolicy(CompiledToolGuard guard) {
    /** Null if no guard looks. {@code tools} are those that the message may answer, and null for any other call. */
    public static @Nullable SecretPolicy of(ListPolicy lists, List<@Nullable String> tools) {
        SecretPolicy enforced = strictest(lists.enforcing(), tools);
        return enforced == null ? strictest(lists.observing(), tools) : enforced;
    }

    private static @Nullable SecretPolicy strictest(List<CompiledToolGuard> guards, List<@Nullable String> tools) {
        SecretPolicy strictest = null;
        for (CompiledToolGuard guard : guards) {
            ToolGuard.Secrets secrets = guard.manifest().secrets();
            if (secrets.inReplies() != ToolGuard.Secrets.Action.ALLOW
                    && (strictest == null || secrets.inReplies().compareTo(strictest.action()) > 0)
                    && !tools.stream().allMatch(secrets::exempt)) {
                strictest = new SecretPolicy(guard);
            }
        }
        return strictest;
    }

    public boolean observes() {
        return guard.manifest().annotations().observing();
    }

    public boolean redacts() {
        return action() == ToolGuard.Secrets.Action.REDACT;
    }

    private ToolGuard.Secrets.Action action() {
        return guard.manifest().secrets().inReplies();
    }

    /** For the log, where a message had a secret of that kind. */
    public Decision finding(String kind, @Nullable McpCall call) {
        Decision found = Decision.of(
                        Result.BLOCKED, Reason.SECRET_IN_REPLY, "the server's reply holds a secret: " + kind)
                .withRule(guard.ref("secrets"))
                .withCall(call);
        if (observes()) {
            return Decision.of(Result.PASSTHROUGH, Reason.RULES_PASSED, null).withObserved(found);
        }
        return redacts()
                ? new Decision(Result.MUTATED, Reason.SECRET_REDACTED, found.detail(), found.rule(), call, null)
                : found;
    }

    /** What the caller gets in place of a result that is denied. */
    public String refusal(String id, Decision finding) {
        McpCall call = finding.mcp();
        return call != null && call.tool() != null && guard.manifest().denyAs() == ToolGuard.DenyAs.TOOL_ERROR
                ? JsonRpc.toolError(id, finding.explanation())
                : JsonRpc.error(id, finding.explanation());
    }
}

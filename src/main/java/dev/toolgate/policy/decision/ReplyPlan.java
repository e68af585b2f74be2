package dev.toolgate.policy.decision;

import org.jspecify.annotations.Nullable;

/**
 * What the guards need done with the reply to an allowed request.
 *
 * @param callId the request's JSON-RPC id as JSON text, by which its result is known on any stream
 */
public record ReplyPlan(ReplyMode mode, @Nullable String callId) {
    public static final ReplyPlan UNREAD = new ReplyPlan(ReplyMode.NONE, null);
}

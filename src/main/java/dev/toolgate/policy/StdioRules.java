package dev.toolgate.policy;

import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.profile.ToolPolicy;
import org.jspecify.annotations.Nullable;

/** What holds for a stdio server whatever the policy says: it takes only JSON-RPC, and so do its clients. */
final class StdioRules {
    private StdioRules() {}

    /** Refuses what is not one unambiguous message, names the call in the decision, and denies within JSON-RPC. */
    static Verdict apply(Verdict ofPolicy, ParsedBody body, Request request, EngineOptions options) {
        Verdict form = ToolPolicy.judgeForm(body, request, options);
        Verdict verdict = ofPolicy instanceof Verdict.Allow && form instanceof Verdict.Deny malformed
                ? malformed.withAudits(ofPolicy.audits())
                : ofPolicy;
        if (verdict.decision().mcp() == null) {
            verdict = verdict.withDecision(
                    verdict.decision().withCall(form.decision().mcp()));
        }
        return verdict instanceof Verdict.Deny deny ? inJsonRpc(deny, body) : verdict;
    }

    /** The denial as a reply to the call, if the body is one. */
    static Verdict.Deny inJsonRpc(Verdict.Deny deny, @Nullable ParsedBody body) {
        return body instanceof ParsedBody.Message call && call.id() != null && call.method() != null
                ? deny.inJsonRpc(call.id(), call.isToolCall() && !call.asksForTask())
                : deny;
    }
}

package dev.toolgate.policy.profile;

import dev.toolgate.mcp.BodyLimits;
import dev.toolgate.mcp.McpHeaders;
import dev.toolgate.mcp.McpVersions;
import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.net.Headers;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Denial;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.policy.input.Request;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One {@code mcpToolPolicy} action. When it allows, the request goes on to the next action.
 *
 * @param allowByDefault what becomes of a tool that no rule covers, and of an unreadable body
 * @param passUnsupportedVersion let a call go unjudged when its MCP version is missing or unknown
 * @param denial what a denied caller is told, given the decision's detail
 */
public record ToolPolicy(
        List<ToolRule> rules, boolean allowByDefault, boolean passUnsupportedVersion, Function<String, Denial> denial) {
    private static final String TOOLS_CALL = ParsedBody.Message.TOOLS_CALL;
    private static final String NO_NAME = "the call has no string in params.name";
    private static final ToolPolicy ANY_READABLE = new ToolPolicy(
            List.of(new ToolRule(TOOLS_CALL, Set.of(), true)), false, true, detail -> new Denial.Notice(403, detail));

    /** A rule with no {@code toolNames} covers every tool. */
    public record ToolRule(String method, Set<String> toolNames, boolean allow) {
        boolean covers(String tool) {
            return method.equals(TOOLS_CALL) && (toolNames.isEmpty() || toolNames.contains(tool));
        }
    }

    /** What a guard asks of every request: that it is one message, which can be read in only one way. */
    public static Verdict judgeForm(ParsedBody body, Request request, EngineOptions options) {
        return body instanceof ParsedBody.Message call && call.isToolCall() && call.subject() == null
                ? ANY_READABLE.unreadable(NO_NAME, callOf(call), options)
                : ANY_READABLE.judge(body, request, options);
    }

    /** Under a guard, a missing or unknown version does not excuse a call from the rules. */
    Verdict judgeUnderGuard(ParsedBody body, Request request, EngineOptions options) {
        Verdict verdict = judge(body, request, options);
        McpCall call = verdict.decision().mcp();
        return verdict instanceof Verdict.Deny || call == null || call.tool() == null
                ? verdict
                : judgeTool(call.tool(), call);
    }

    boolean allows(String tool) {
        return judgeTool(tool, null) instanceof Verdict.Allow;
    }

    public Verdict judge(ParsedBody body, Request request, EngineOptions options) {
        Verdict verdict = judgeBody(body, request.headers(), options);
        return verdict instanceof Verdict.Allow && request.asksToUpgrade()
                ? unreadable(
                        "an upgraded connection would hide later calls",
                        verdict.decision().mcp(),
                        options)
                : verdict;
    }

    private Verdict judgeBody(ParsedBody body, Headers headers, EngineOptions options) {
        if (body instanceof ParsedBody.Empty) {
            return allow(Reason.RULES_PASSED, null, null);
        }
        if (body instanceof ParsedBody.TooLarge tooLarge) {
            return tooLarge("the body is over the limit of " + tooLarge.limit() + " bytes (--max-body-size)");
        }
        if (body instanceof ParsedBody.KeyTooLong) {
            return tooLarge("a JSON key is over the limit of " + BodyLimits.MAX_KEY_LENGTH + " characters");
        }
        if (body instanceof ParsedBody.Unreadable unreadable) {
            return unreadable(unreadable.why(), null, options);
        }
        McpHeaders mcpHeaders = new McpHeaders(headers);
        if (mcpHeaders.anyRepeated()) {
            McpCall call = body instanceof ParsedBody.Message message ? callOf(message) : null;
            return deny(Reason.AMBIGUOUS_CALL, "an Mcp-* header is repeated", call);
        }
        return body instanceof ParsedBody.Batch batch
                ? judgeBatch(batch, mcpHeaders, options)
                : judgeObject(body, mcpHeaders, options);
    }

    private Verdict judgeBatch(ParsedBody.Batch batch, McpHeaders headers, EngineOptions options) {
        for (ParsedBody member : batch.members()) {
            if (judgeObject(member, headers, options) instanceof Verdict.Deny refused) {
                Decision why = refused.decision();
                return deny(why.reason(), "in a batch, " + why.detail(), why.mcp());
            }
        }
        return unreadable("the body is a batch", null, options);
    }

    private Verdict judgeObject(ParsedBody object, McpHeaders headers, EngineOptions options) {
        if (!(object instanceof ParsedBody.Message message)) {
            String detail =
                    "servers could read the call in different ways, as for a repeated or oddly spelt key, or it has too many keys or members to compare";
            return deny(Reason.AMBIGUOUS_CALL, detail, new McpCall(TOOLS_CALL, null));
        }
        McpCall call = callOf(message);
        String header = headers.disagreeing(message);
        if (header != null) {
            String detail = header + " disagrees with the body";
            return new Verdict.Deny(
                    new Decision(Result.BLOCKED, Reason.MCP_HEADER_MISMATCH, detail, null, call, null),
                    List.of(),
                    new Denial.HeaderMismatch(message.id(), detail));
        }
        if (!message.isToolCall()) {
            return allow(Reason.RULES_PASSED, null, call);
        }
        String versionFault = versionFault(headers, options);
        if (versionFault != null) {
            return passUnsupportedVersion
                    ? allow(Reason.RULES_PASSED, versionFault, call)
                    : deny(Reason.UNSUPPORTED_MCP_VERSION, versionFault, call);
        }
        String tool = message.subject();
        return tool == null ? unreadable(NO_NAME, call, options) : judgeTool(tool, call);
    }

    private Verdict judgeTool(String tool, @Nullable McpCall call) {
        for (ToolRule rule : rules) {
            if (rule.covers(tool)) {
                return rule.allow()
                        ? allow(Reason.TOOL_ALLOWED, null, call)
                        : deny(Reason.TOOL_DENIED, "a tool rule denies this tool", call);
            }
        }
        return allowByDefault
                ? allow(Reason.TOOL_ALLOWED, null, call)
                : deny(Reason.TOOL_DENIED, "no tool rule allows this tool", call);
    }

    private Verdict unreadable(String why, @Nullable McpCall call, EngineOptions options) {
        return allowByDefault && !options.denyUnreadable()
                ? allow(Reason.RULES_PASSED, why, call)
                : deny(Reason.UNREADABLE_BODY, why, call);
    }

    private static Verdict allow(Reason reason, @Nullable String detail, @Nullable McpCall call) {
        return Verdict.Allow.of(new Decision(Result.PASSTHROUGH, reason, detail, null, call, null));
    }

    private Verdict deny(Reason reason, String detail, @Nullable McpCall call) {
        return new Verdict.Deny(
                new Decision(Result.BLOCKED, reason, detail, null, call, null), List.of(), denial.apply(detail));
    }

    private static Verdict tooLarge(String detail) {
        return Verdict.Deny.blocked(Reason.BODY_TOO_LARGE, 413, detail);
    }

    private static @Nullable String versionFault(McpHeaders headers, EngineOptions options) {
        String sent = headers.version();
        String version = sent == null ? options.assumedMcpVersion() : sent;
        if (version == null) {
            return "the call has no MCP-Protocol-Version header (see --assume-mcp-version)";
        }
        return McpVersions.KNOWN.contains(version) ? null : "the call's MCP-Protocol-Version is not a known one";
    }

    private static @Nullable McpCall callOf(ParsedBody.Message message) {
        String method = message.method();
        return method == null ? null : new McpCall(method, message.isToolCall() ? message.subject() : null);
    }
}

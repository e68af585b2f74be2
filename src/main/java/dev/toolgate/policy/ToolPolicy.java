package dev.toolgate.policy;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import dev.toolgate.mcp.BodyLimits;
import dev.toolgate.mcp.McpHeaders;
import dev.toolgate.mcp.McpVersions;
import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.net.Headers;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.LocalReply;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Reason;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One {@code mcpToolPolicy} action.
 *
 * @param allowByDefault what becomes of a tool that no rule covers, and of an unreadable body
 * @param passUnsupportedVersion let a call go unjudged when its MCP version is missing or unknown
 * @param denial what a denied caller gets
 */
record ToolPolicy(List<ToolRule> rules, boolean allowByDefault, boolean passUnsupportedVersion, LocalReply denial) {
    private static final Splitter LIST = Splitter.on(',').trimResults().omitEmptyStrings();

    private static final String NO_NAME = "the call has no string in params.name";
    private static final ToolPolicy ANY_READABLE = new ToolPolicy(
            List.of(new ToolRule(ParsedBody.Message.TOOLS_CALL, Set.of(), true)),
            false,
            true,
            LocalReply.text(403, ""));

    /** A rule with no {@code toolNames} covers every tool. */
    record ToolRule(String method, Set<String> toolNames, boolean allow) {
        boolean covers(String tool) {
            return method.equals(ParsedBody.Message.TOOLS_CALL) && (toolNames.isEmpty() || toolNames.contains(tool));
        }
    }

    /** The outcome for one request. With no {@code answer}, the request goes on to the next action. */
    record Verdict(
            Reason reason,
            @Nullable String detail,
            @Nullable McpCall call,
            @Nullable LocalReply answer) {
        boolean refuses() {
            return answer != null;
        }
    }

    /** What a guard asks of every request: that it is one message, which can be read in only one way. */
    static Verdict judgeForm(ParsedBody parsed, Headers headers, EngineOptions options) {
        Verdict verdict = parsed instanceof ParsedBody.Message call && call.isToolCall() && call.subject() == null
                ? ANY_READABLE.unreadable(NO_NAME, callOf(call), options)
                : ANY_READABLE.judge(parsed, headers, options);
        return ANY_READABLE.denial.equals(verdict.answer())
                ? new Verdict(
                        verdict.reason(),
                        verdict.detail(),
                        verdict.call(),
                        Decision.refusal(verdict.reason(), 403, String.valueOf(verdict.detail()))
                                .answer())
                : verdict;
    }

    /** Under a guard, a missing or unknown version does not excuse a call from the rules. */
    Verdict judgeUnderGuard(ParsedBody parsed, Headers headers, EngineOptions options) {
        Verdict verdict = judge(parsed, headers, options);
        McpCall call = verdict.call();
        return verdict.refuses() || call == null || call.tool() == null ? verdict : judgeTool(call.tool(), call);
    }

    boolean allows(String tool) {
        return !judgeTool(tool, null).refuses();
    }

    Verdict judge(ParsedBody parsed, Headers headers, EngineOptions options) {
        Verdict verdict = judgeBody(parsed, headers, options);
        if (verdict.refuses() || !asksToUpgrade(headers)) {
            return verdict;
        }
        return unreadable("an upgraded connection would hide later calls", verdict.call(), options);
    }

    private Verdict judgeBody(ParsedBody parsed, Headers headers, EngineOptions options) {
        if (parsed instanceof ParsedBody.Empty) {
            return new Verdict(Reason.RULES_PASSED, null, null, null);
        }
        if (parsed instanceof ParsedBody.TooLarge tooLarge) {
            return tooLarge("the body is over the limit of " + tooLarge.limit() + " bytes (--max-body-size)");
        }
        if (parsed instanceof ParsedBody.KeyTooLong) {
            return tooLarge("a JSON key is over the limit of " + BodyLimits.MAX_KEY_LENGTH + " characters");
        }
        if (parsed instanceof ParsedBody.Unreadable unreadable) {
            return unreadable(unreadable.why(), null, options);
        }
        McpHeaders mcpHeaders = new McpHeaders(headers);
        if (mcpHeaders.anyRepeated()) {
            McpCall call = parsed instanceof ParsedBody.Message message ? callOf(message) : null;
            return new Verdict(Reason.AMBIGUOUS_CALL, "an Mcp-* header is repeated", call, denial);
        }
        if (parsed instanceof ParsedBody.Batch batch) {
            return judgeBatch(batch, mcpHeaders, options);
        }
        return judgeObject(parsed, mcpHeaders, options);
    }

    private Verdict judgeBatch(ParsedBody.Batch batch, McpHeaders headers, EngineOptions options) {
        return batch.members().stream()
                .map(member -> judgeObject(member, headers, options))
                .filter(Verdict::refuses)
                .findFirst()
                .map(member -> new Verdict(member.reason(), "in a batch, " + member.detail(), member.call(), denial))
                .orElseGet(() -> unreadable("the body is a batch", null, options));
    }

    private Verdict judgeObject(ParsedBody object, McpHeaders headers, EngineOptions options) {
        if (!(object instanceof ParsedBody.Message message)) {
            String detail = "the call has a repeated or oddly spelt key, which servers read in different ways, or over "
                    + BodyLimits.MAX_COMPARED_KEYS + " keys to compare";
            return new Verdict(Reason.AMBIGUOUS_CALL, detail, new McpCall(ParsedBody.Message.TOOLS_CALL, null), denial);
        }
        McpCall call = callOf(message);
        String header = headers.disagreeing(message);
        if (header != null) {
            LocalReply answer = LocalReply.json(400, McpHeaders.mismatchError(message, header));
            return new Verdict(Reason.MCP_HEADER_MISMATCH, header + " disagrees with the body", call, answer);
        }
        if (!message.isToolCall()) {
            return new Verdict(Reason.RULES_PASSED, null, call, null);
        }
        String versionFault = versionFault(headers, options);
        if (versionFault != null) {
            return passUnsupportedVersion
                    ? new Verdict(Reason.RULES_PASSED, versionFault, call, null)
                    : new Verdict(Reason.UNSUPPORTED_MCP_VERSION, versionFault, call, denial);
        }
        String tool = message.subject();
        return tool == null ? unreadable(NO_NAME, call, options) : judgeTool(tool, call);
    }

    private Verdict judgeTool(String tool, @Nullable McpCall call) {
        for (ToolRule rule : rules) {
            if (rule.covers(tool)) {
                return rule.allow()
                        ? new Verdict(Reason.TOOL_ALLOWED, null, call, null)
                        : new Verdict(Reason.TOOL_DENIED, "a tool rule denies this tool", call, denial);
            }
        }
        return allowByDefault
                ? new Verdict(Reason.TOOL_ALLOWED, null, call, null)
                : new Verdict(Reason.TOOL_DENIED, "no tool rule allows this tool", call, denial);
    }

    private Verdict unreadable(String why, @Nullable McpCall call, EngineOptions options) {
        return allowByDefault && !options.denyUnreadable()
                ? new Verdict(Reason.RULES_PASSED, why, call, null)
                : new Verdict(Reason.UNREADABLE_BODY, why, call, denial);
    }

    private static Verdict tooLarge(String detail) {
        LocalReply answer = Decision.refusal(Reason.BODY_TOO_LARGE, 413, detail).answer();
        return new Verdict(Reason.BODY_TOO_LARGE, detail, null, answer);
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

    /** An offer of {@code h2c} does not count, because the proxy drops it. */
    private static boolean asksToUpgrade(Headers headers) {
        for (String value : headers.all("upgrade")) {
            if (LIST.splitToStream(value).anyMatch(protocol -> !Ascii.equalsIgnoreCase(protocol, "h2c"))) {
                return true;
            }
        }
        return false;
    }
}

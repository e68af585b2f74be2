package dev.toolgate.policy;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Strings;
import dev.toolgate.expression.ExpressionException;
import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.mcp.ArgumentSelection;
import dev.toolgate.mcp.CallArguments;
import dev.toolgate.mcp.JsonRpc;
import dev.toolgate.mcp.McpReader;
import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.net.Body;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.LocalReply;
import dev.toolgate.policy.decision.Reason;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The guards that match one request. Every one of them must pass, and none can undo a profile's denial. */
record GuardEvaluator(List<CompiledToolGuard> guards, CallerContext context, Request request) {
    /** One guard's refusal. {@code message} is for the model, and {@code detail} for the log. */
    private record Objection(
            CompiledToolGuard guard, @Nullable String part, Reason reason, String message, String detail) {
        Objection(CompiledToolGuard guard, @Nullable String part, Reason reason, String message) {
            this(guard, part, reason, message, message);
        }
    }

    /** What becomes of the profiles' decision. With no {@code ledger}, pins and rate limits are not asked. */
    Decision apply(Decision decided, ParsedBody parsed, Body body, @Nullable Ledger ledger) {
        ParsedBody.Message message = parsed instanceof ParsedBody.Message one ? one : null;
        if (!decided.forwards()) {
            return message == null ? decided : reworded(decided, message);
        }
        ToolPolicy.Verdict form = ToolPolicy.judgeForm(parsed, request.headers(), context.options());
        if (form.refuses()) {
            return decided.refused(
                    form.reason(), form.detail(), guards.get(0).ref(null), form.call(), requireNonNull(form.answer()));
        }
        Objection objection = message == null ? null : objection(message, body, ledger);
        if (objection == null) {
            return decided.about(form.call());
        }
        LocalReply answer = answer(
                objection.guard(),
                requireNonNull(message),
                objection.message(),
                LocalReply.text(403, objection.message() + "\n"));
        return decided.refused(
                objection.reason(), objection.detail(), objection.guard().ref(objection.part()), form.call(), answer);
    }

    /** Gives a profile's denial of a tool the guard's form. */
    private Decision reworded(Decision denial, ParsedBody.Message message) {
        if (denial.reason() != Reason.TOOL_DENIED && denial.reason() != Reason.UNSUPPORTED_MCP_VERSION) {
            return denial;
        }
        LocalReply own = requireNonNull(denial.answer());
        String text = own.body().isBlank() ? "denied by policy: " + denial.detail() : own.body();
        return denial.refused(
                denial.reason(),
                denial.detail(),
                denial.rule(),
                denial.mcp(),
                answer(guards.get(0), message, text, own));
    }

    /** A notification has no id to reply to, so only HTTP can refuse it. */
    private static LocalReply answer(
            CompiledToolGuard guard, ParsedBody.Message message, String text, LocalReply inHttp) {
        ToolGuard.DenyAs form = guard.manifest().denyAs();
        String id = message.id();
        if (id == null || form == ToolGuard.DenyAs.HTTP) {
            return inHttp;
        }
        boolean asResult = form == ToolGuard.DenyAs.TOOL_ERROR && message.isToolCall();
        return LocalReply.json(200, asResult ? JsonRpc.toolError(id, text) : JsonRpc.error(id, text));
    }

    private @Nullable Objection objection(ParsedBody.Message message, Body body, @Nullable Ledger ledger) {
        String tool = message.isToolCall() ? message.subject() : null;
        CallArguments particulars = ((ParsedBody.Message) McpReader.read(
                        request.headers(), body, context.options().bodyLimits(), selection()))
                .arguments();
        if (particulars.ambiguity() != null) {
            return new Objection(guards.get(0), null, Reason.AMBIGUOUS_CALL, particulars.ambiguity());
        }
        for (CompiledToolGuard guard : guards) {
            Objection objection = tool == null
                    ? toSubjects(guard, Strings.nullToEmpty(message.method()), particulars)
                    : toCall(guard, tool, particulars, ledger);
            if (objection != null) {
                return objection;
            }
        }
        return tool == null || ledger == null ? null : toPace(tool, ledger);
    }

    private ArgumentSelection selection() {
        return new ArgumentSelection(guards.stream()
                .flatMap(guard -> guard.manifest().tools().stream())
                .flatMap(entry -> entry.require().stream()
                        .map(ToolGuard.Requirement::rule)
                        .map(rule -> new ArgumentSelection.Rule(
                                Set.copyOf(entry.names()), rule.keys(), rule.readsAllArguments())))
                .toList());
    }

    private static @Nullable Objection toSubjects(CompiledToolGuard guard, String method, CallArguments particulars) {
        if (!particulars.resources(method).stream().allMatch(guard::allowsResource)) {
            return new Objection(guard, "resources", Reason.RESOURCE_DENIED, "this resource is not allowed by policy");
        }
        if (!particulars.prompts(method).stream().allMatch(guard::allowsPrompt)) {
            return new Objection(guard, "prompts", Reason.PROMPT_DENIED, "this prompt is not allowed by policy");
        }
        return null;
    }

    private @Nullable Objection toCall(
            CompiledToolGuard guard, String tool, CallArguments particulars, @Nullable Ledger ledger) {
        for (ToolGuard.Tool entry : guard.covering(tool).toList()) {
            if (entry.pin() != null && ledger != null && ledger.hasChanged(context.pod(), guard, entry.pin())) {
                return new Objection(
                        guard,
                        entry.label(),
                        Reason.TOOL_CHANGED,
                        "this tool's definition has changed since it was approved");
            }
            for (ToolGuard.Requirement requirement : entry.require()) {
                try {
                    if (!requirement.rule().holds(tool, particulars.values(), facts(guard))) {
                        return new Objection(guard, entry.label(), Reason.ARGUMENT_DENIED, requirement.message());
                    }
                } catch (ExpressionException e) {
                    String detail = requirement.message() + " (" + e.getMessage() + ")";
                    return new Objection(guard, entry.label(), Reason.ARGUMENT_DENIED, requirement.message(), detail);
                }
            }
        }
        return null;
    }

    /** Asked last, so that only a call that goes ahead is counted. */
    private @Nullable Objection toPace(String tool, Ledger ledger) {
        Map<Ledger.Allowance, Objection> refusals = new HashMap<>();
        for (CompiledToolGuard guard : guards) {
            for (ToolGuard.Tool entry : guard.covering(tool).toList()) {
                if (entry.rateLimit() != null) {
                    refusals.put(
                            new Ledger.Allowance(guard.manifest().id(), entry.rateLimit(), tool),
                            new Objection(guard, entry.label(), Reason.RATE_LIMITED, ""));
                }
            }
        }
        Ledger.Wait wait = refusals.isEmpty() ? null : ledger.count(context.pod(), refusals.keySet());
        if (wait == null) {
            return null;
        }
        Objection refusal = requireNonNull(refusals.get(wait.allowance()));
        ToolGuard.RateLimit limit = wait.allowance().limit();
        return new Objection(
                refusal.guard(),
                refusal.part(),
                Reason.RATE_LIMITED,
                "this tool is limited to %d calls in %d seconds; retry in %d seconds"
                        .formatted(limit.calls(), limit.per().toSeconds(), wait.seconds()));
    }

    Facts facts(CompiledToolGuard guard) {
        return context.facts(CallerContext.describe(request), guard.manifest().id(), "", Map.of());
    }
}

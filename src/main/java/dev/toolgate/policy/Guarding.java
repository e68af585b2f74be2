package dev.toolgate.policy;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Strings;
import dev.toolgate.expression.ArgumentRule;
import dev.toolgate.expression.ExpressionException;
import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.mcp.JsonRpc;
import dev.toolgate.mcp.McpReader;
import dev.toolgate.mcp.Particulars;
import dev.toolgate.mcp.Reading;
import dev.toolgate.net.Body;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The guards that match one request. Every one of them must pass, and none can undo a profile's denial. */
record Guarding(List<Guard> guards, Context context, Request request) {
    /** One guard's refusal. {@code message} is for the model, and {@code detail} for the log. */
    private record Objection(Guard guard, @Nullable String part, Reason reason, String message, String detail) {
        Objection(Guard guard, @Nullable String part, Reason reason, String message) {
            this(guard, part, reason, message, message);
        }
    }

    /** What becomes of the profiles' decision. With no {@code ledger}, pins and rate limits are not asked. */
    Decision apply(Decision decided, Reading reading, Body body, @Nullable Ledger ledger) {
        Reading.Message message = reading instanceof Reading.Message one ? one : null;
        if (!decided.forwards()) {
            return message == null ? decided : reworded(decided, message);
        }
        ToolPolicy.Verdict form = ToolPolicy.judgeForm(reading, request.headers(), context.options());
        if (form.refuses()) {
            return decided.refused(
                    form.reason(), form.detail(), guards.get(0).ref(null), form.call(), requireNonNull(form.answer()));
        }
        Objection objection = message == null ? null : objection(message, body, ledger);
        if (objection == null) {
            return decided.about(form.call());
        }
        Answer answer = answer(
                objection.guard(),
                requireNonNull(message),
                objection.message(),
                Answer.text(403, objection.message() + "\n"));
        return decided.refused(
                objection.reason(), objection.detail(), objection.guard().ref(objection.part()), form.call(), answer);
    }

    /** Gives a profile's denial of a tool the guard's form. */
    private Decision reworded(Decision denial, Reading.Message message) {
        if (denial.reason() != Reason.TOOL_DENIED && denial.reason() != Reason.UNSUPPORTED_MCP_VERSION) {
            return denial;
        }
        Answer own = requireNonNull(denial.answer());
        String text = own.body().isBlank() ? "denied by policy: " + denial.detail() : own.body();
        return denial.refused(
                denial.reason(),
                denial.detail(),
                denial.rule(),
                denial.mcp(),
                answer(guards.get(0), message, text, own));
    }

    /** A notification has no id to reply to, so only HTTP can refuse it. */
    private static Answer answer(Guard guard, Reading.Message message, String text, Answer inHttp) {
        ToolGuard.DenyAs form = guard.manifest().denyAs();
        String id = message.id();
        if (id == null || form == ToolGuard.DenyAs.HTTP) {
            return inHttp;
        }
        boolean asResult = form == ToolGuard.DenyAs.TOOL_ERROR && message.isToolCall();
        return Answer.json(200, asResult ? JsonRpc.toolError(id, text) : JsonRpc.error(id, text));
    }

    private @Nullable Objection objection(Reading.Message message, Body body, @Nullable Ledger ledger) {
        String tool = message.isToolCall() ? message.subject() : null;
        Particulars particulars = McpReader.particulars(
                request.headers(), body, context.options().bodyLimits(), tool == null ? null : wanted(tool));
        if (particulars.doubt() != null) {
            return new Objection(guards.get(0), null, Reason.AMBIGUOUS_CALL, particulars.doubt());
        }
        for (Guard guard : guards) {
            Objection objection = tool == null
                    ? toSubjects(guard, Strings.nullToEmpty(message.method()), particulars)
                    : toCall(guard, tool, particulars, ledger);
            if (objection != null) {
                return objection;
            }
        }
        return tool == null || ledger == null ? null : toPace(tool, ledger);
    }

    private Particulars.@Nullable Wanted wanted(String tool) {
        List<ArgumentRule> rules = guards.stream()
                .flatMap(guard -> guard.covering(tool))
                .flatMap(entry -> entry.require().stream())
                .map(ToolGuard.Requirement::rule)
                .toList();
        return rules.isEmpty()
                ? null
                : new Particulars.Wanted(
                        rules.stream().flatMap(rule -> rule.keys().stream()).collect(Collectors.toSet()),
                        rules.stream().anyMatch(ArgumentRule::readsAllArguments));
    }

    private static @Nullable Objection toSubjects(Guard guard, String method, Particulars particulars) {
        if (!particulars.resources(method).stream().allMatch(guard::allowsResource)) {
            return new Objection(guard, "resources", Reason.RESOURCE_DENIED, "this resource is not allowed by policy");
        }
        if (!particulars.prompts(method).stream().allMatch(guard::allowsPrompt)) {
            return new Objection(guard, "prompts", Reason.PROMPT_DENIED, "this prompt is not allowed by policy");
        }
        return null;
    }

    private @Nullable Objection toCall(Guard guard, String tool, Particulars particulars, @Nullable Ledger ledger) {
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
                    if (!requirement.rule().holds(tool, particulars.arguments(), facts(guard))) {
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
        for (Guard guard : guards) {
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

    Facts facts(Guard guard) {
        return context.facts(Context.describe(request), guard.manifest().id(), "", Map.of());
    }
}

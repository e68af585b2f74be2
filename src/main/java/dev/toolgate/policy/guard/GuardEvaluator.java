package dev.toolgate.policy.guard;

import com.google.common.base.Strings;
import com.google.common.base.Suppliers;
import com.google.common.collect.Sets;
import com.google.common.math.LongMath;
import dev.toolgate.expression.ExpressionException;
import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.mcp.ArgumentSelection;
import dev.toolgate.mcp.CallArguments;
import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.mcp.SecretScanner;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import dev.toolgate.net.Text;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Denial;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.CallerContext;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.profile.ToolPolicy;
import dev.toolgate.policy.state.Effect;
import dev.toolgate.policy.state.StateKey;
import dev.toolgate.policy.state.StateView;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The guards that match one request. Every one of them must pass, and none can undo a profile's denial.
 *
 * @param aliases those of the request's {@link Destination}
 */
public record GuardEvaluator(
        List<CompiledToolGuard> guards, CallerContext context, Request request, Set<Host> aliases) {
    public static final Verdict.Deny STATE_FAILED = Verdict.Deny.failed(
            Reason.STATE_FAILED,
            503,
            "the store of rate limits, pins and marks failed; the gateway's log has the cause");

    private static final int MAX_NAME = 256;

    /** One guard's refusal. {@code message} is for the model, and {@code detail} for the log. */
    private record Violation(
            CompiledToolGuard guard, @Nullable String part, Reason reason, String message, String detail) {
        Violation(CompiledToolGuard guard, @Nullable String part, Reason reason, String message) {
            this(guard, part, reason, message, message);
        }
    }

    /** The arguments to keep when the body is parsed. */
    public ArgumentSelection selection() {
        ArgumentSelection rules = guards.size() == 1
                ? guards.get(0).reads()
                : new ArgumentSelection(
                        guards.stream()
                                .flatMap(guard -> guard.reads().rules().stream())
                                .toList(),
                        guards.stream()
                                .flatMap(guard -> guard.reads().onBody().stream())
                                .toList(),
                        null);
        SecretScanner secrets = context.secrets();
        return secrets != null
                        && guards.stream()
                                .anyMatch(guard ->
                                        guard.manifest().secrets().inRequests() == ToolGuard.Secrets.Action.DENY)
                ? rules.with(secrets)
                : rules;
    }

    /** The pins, rate limits and marks that bear on a call of that tool. */
    public Set<StateKey> stateKeys(String tool) {
        Set<StateKey> keys = new LinkedHashSet<>();
        for (CompiledToolGuard guard : guards) {
            for (ToolGuard.Tool entry : guard.covering(tool)) {
                keys.addAll(pinKeys(guard, entry));
                entry.marks().forEach(mark -> keys.add(new StateKey.Mark(context.key(), mark)));
                if (entry.rateLimit() != null) {
                    keys.add(limitKey(guard, entry.rateLimit(), tool));
                }
            }
        }
        return keys;
    }

    /** A pinned tool is denied if it was changed in this caller's latest list from the server, or in anyone's. */
    public List<StateKey.Pin> pinKeys(CompiledToolGuard guard, ToolGuard.Tool entry) {
        String pin = entry.pin();
        if (pin == null) {
            return List.of();
        }
        List<StateKey.Pin> keys = new ArrayList<>();
        Authority asked = request.authority();
        boolean nameless = asked.host().isAddress() && !aliases.isEmpty();
        for (Host name : nameless ? aliases : Sets.union(Set.of(asked.host()), aliases)) {
            for (String caller : List.of(context.key(), StateKey.Pin.ANY_CALLER)) {
                keys.add(new StateKey.Pin(caller, guard.manifest().id(), new Authority(name, asked.port()), pin));
            }
        }
        return keys;
    }

    private StateKey.RateLimit limitKey(CompiledToolGuard guard, ToolGuard.RateLimit limit, String tool) {
        return new StateKey.RateLimit(context.key(), guard.manifest().id(), limit, tool);
    }

    /** What becomes of the profiles' verdict. {@code state} answers for the called tool's {@link #stateKeys}. */
    public Verdict apply(Verdict ofProfiles, ParsedBody body, StateView state) {
        if (ofProfiles instanceof Verdict.Deny deny) {
            return body instanceof ParsedBody.Message message ? reworded(deny, message) : deny;
        }
        Verdict.Allow allow = (Verdict.Allow) ofProfiles;
        Verdict form = ToolPolicy.judgeForm(body, request, context.options());
        if (form instanceof Verdict.Deny deny) {
            return deny.withRule(guards.get(0).ref(null)).withAudits(allow.audits());
        }
        McpCall call = form.decision().mcp();
        Verdict.Allow passed = allow.withDecision(allow.decision().withCall(call));
        if (!(body instanceof ParsedBody.Message message)) {
            return passed;
        }
        String tool = call == null ? null : call.tool();
        Violation violation = violation(message, tool, state);
        if (violation != null) {
            CompiledToolGuard guard = violation.guard();
            return new Verdict.Deny(
                    new Decision(
                            Result.BLOCKED,
                            violation.reason(),
                            violation.detail(),
                            guard.ref(violation.part()),
                            call,
                            null),
                    allow.audits(),
                    denial(guard, message, violation.message(), new Denial.Verbatim(403, violation.message() + "\n")));
        }
        return tool == null
                ? passed
                : ApprovalRules.apply(this, counted(passed, tool, state), tool, message.arguments());
    }

    private Verdict counted(Verdict.Allow allow, String tool, StateView state) {
        Set<StateKey> keys = stateKeys(tool);
        if (keys.isEmpty()) {
            return allow;
        }
        if (!state.available()) {
            return STATE_FAILED.withRulesOf(allow);
        }
        List<Effect> effects = new ArrayList<>();
        for (StateKey key : keys) {
            if (key instanceof StateKey.RateLimit limit) {
                effects.add(new Effect.Spend(limit));
            } else if (key instanceof StateKey.Mark mark) {
                effects.add(new Effect.MarkPod(
                        mark,
                        Text.cut(tool, MAX_NAME) + " on " + request.authority().host()));
            }
        }
        return allow.withEffects(effects);
    }

    /** Gives a profile's denial of a tool the guard's form. */
    private Verdict.Deny reworded(Verdict.Deny deny, ParsedBody.Message message) {
        Decision why = deny.decision();
        if (why.reason() != Reason.TOOL_DENIED && why.reason() != Reason.UNSUPPORTED_MCP_VERSION) {
            return deny;
        }
        String text =
                deny.denial() instanceof Denial.Verbatim own && !own.text().isBlank()
                        ? own.text()
                        : "denied by policy: " + why.detail();
        return new Verdict.Deny(why, deny.audits(), denial(guards.get(0), message, text, deny.denial()));
    }

    private static Denial denial(CompiledToolGuard guard, ParsedBody.Message message, String text, Denial inHttp) {
        return denial(guard.manifest().denyAs(), message, text, inHttp);
    }

    static Denial denial(ToolGuard.DenyAs form, ParsedBody.Message message, String text, Denial inHttp) {
        String id = message.id();
        // A notification has no id to reply to, and a body with no method is no call, so only HTTP can refuse them.
        if (id == null || message.method() == null || form == ToolGuard.DenyAs.HTTP) {
            return inHttp;
        }
        // A client that asked for a task rejects a plain result.
        boolean asResult = form == ToolGuard.DenyAs.TOOL_ERROR && message.isToolCall() && !message.asksForTask();
        return asResult ? new Denial.ToolError(id, text) : new Denial.RpcError(id, text);
    }

    private @Nullable Violation violation(ParsedBody.Message message, @Nullable String tool, StateView state) {
        CallArguments arguments = message.arguments();
        if (arguments.ambiguity() != null) {
            return new Violation(guards.get(0), null, Reason.AMBIGUOUS_CALL, arguments.ambiguity());
        }
        for (CompiledToolGuard guard : guards) {
            ToolGuard.Secrets secrets = guard.manifest().secrets();
            if (arguments.secret() != null
                    && secrets.inRequests() == ToolGuard.Secrets.Action.DENY
                    && !secrets.exempt(tool)) {
                return new Violation(
                        guard, "secrets", Reason.SECRET_IN_REQUEST, "the call holds a secret: " + arguments.secret());
            }
            Violation violation =
                    unmet(guard, "require", Reason.BODY_DENIED, guard.manifest().require(), "", arguments.body());
            if (violation == null) {
                violation = tool == null
                        ? checkSubjects(guard, Strings.nullToEmpty(message.method()), arguments)
                        : checkCall(guard, tool, arguments, state);
            }
            if (violation != null) {
                return violation;
            }
        }
        return tool == null || state.full().isEmpty() ? null : checkLimits(tool, state);
    }

    private static @Nullable Violation checkSubjects(CompiledToolGuard guard, String method, CallArguments arguments) {
        if (!arguments.resources(method).stream().allMatch(guard::allowsResource)) {
            return new Violation(guard, "resources", Reason.RESOURCE_DENIED, "this resource is not allowed by policy");
        }
        if (!arguments.prompts(method).stream().allMatch(guard::allowsPrompt)) {
            return new Violation(guard, "prompts", Reason.PROMPT_DENIED, "this prompt is not allowed by policy");
        }
        return null;
    }

    private @Nullable Violation checkCall(
            CompiledToolGuard guard, String tool, CallArguments arguments, StateView state) {
        for (ToolGuard.Tool entry : guard.covering(tool)) {
            if (!Collections.disjoint(state.changed(), pinKeys(guard, entry))) {
                return new Violation(
                        guard,
                        entry.label(),
                        Reason.TOOL_CHANGED,
                        "this tool's definition has changed since it was approved");
            }
            Violation violation =
                    unmet(guard, entry.label(), Reason.ARGUMENT_DENIED, entry.require(), tool, arguments.values());
            if (violation != null) {
                return violation;
            }
        }
        return null;
    }

    private @Nullable Violation unmet(
            CompiledToolGuard guard,
            String part,
            Reason reason,
            List<ToolGuard.Requirement> require,
            String tool,
            Map<String, ?> json) {
        Supplier<Facts> facts = Suppliers.memoize(() -> facts(guard));
        for (ToolGuard.Requirement requirement : require) {
            try {
                if (!requirement.rule().holds(tool, json, facts)) {
                    return new Violation(guard, part, reason, requirement.message());
                }
            } catch (ExpressionException e) {
                String detail = requirement.message() + " (" + e.getMessage() + ")";
                return new Violation(guard, part, reason, requirement.message(), detail);
            }
        }
        return null;
    }

    /** Of the limits that are used up, the one that takes longest to have room again. */
    private @Nullable Violation checkLimits(String tool, StateView state) {
        Violation longest = null;
        Duration longestWait = Duration.ZERO;
        for (CompiledToolGuard guard : guards) {
            for (ToolGuard.Tool entry : guard.covering(tool)) {
                ToolGuard.RateLimit limit = entry.rateLimit();
                Duration wait = limit == null ? null : state.full().get(limitKey(guard, limit, tool));
                if (limit != null && wait != null && wait.compareTo(longestWait) > 0) {
                    longestWait = wait;
                    long seconds = LongMath.divide(wait.toMillis(), 1000, RoundingMode.CEILING);
                    longest = new Violation(
                            guard,
                            entry.label(),
                            Reason.RATE_LIMITED,
                            "this tool is limited to %d calls in %d seconds; retry in %d seconds"
                                    .formatted(limit.calls(), limit.per().toSeconds(), seconds));
                }
            }
        }
        return longest;
    }

    public Facts facts(CompiledToolGuard guard) {
        return context.facts(CallerContext.describe(request), guard.manifest().id(), "", Map.of());
    }
}

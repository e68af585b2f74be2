package dev.toolgate.analysis.diff;

import dev.toolgate.analysis.Prediction;
import dev.toolgate.analysis.SimulatedCall;
import dev.toolgate.analysis.SimulatedCaller;
import dev.toolgate.analysis.SimulationResult;
import dev.toolgate.enforce.Forecast;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.mcp.ListKind;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.TunnelPlan;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.guard.ListPolicy;
import dev.toolgate.policy.guard.SecretPolicy;
import dev.toolgate.policy.state.Effect;
import dev.toolgate.policy.state.StateKey;
import dev.toolgate.policy.state.StateView;
import dev.toolgate.state.StateStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts calls to the engine under the policies as they are written, until one is looser.
 *
 * @param tools those that a listing could show
 * @param term the one whose loss or gain is to be shown; null for a call that is simply refused no longer
 */
record Replay(View before, View after, Target target, Payload payload, List<String> tools, Terms.@Nullable Term term) {
    Optional<Finding.Example> first(Stream<Call> calls, Budget budget) {
        CallerPolicy was = target.policy(before.real, before.pod);
        CallerPolicy is = target.policy(after.real, after.pod);
        return calls.flatMap(call -> {
                    Forecast now = call.run(after.pod, is, StateStore.NONE, budget);
                    return Stream.ofNullable(
                            Call.openness(now) == 0
                                    ? null
                                    : example(call, call.run(before.pod, was, state(), budget), now));
                })
                .findFirst();
    }

    /** A tunnel that was inspected, and is now relayed. */
    Optional<Finding.Example> passthrough(Budget budget) {
        Call call = Call.bare(target, "https");
        Forecast then = call.run(before.pod, target.policy(before.real, before.pod), StateStore.NONE, budget);
        Forecast now = call.run(after.pod, target.policy(after.real, after.pod), StateStore.NONE, budget);
        return then.plan() instanceof TunnelPlan.Inspect && Call.isRelayed(now)
                ? Optional.of(new Finding.Example(
                        after.pod,
                        "TLS to " + new Authority(target.host(), target.port())
                                + " with another Host or another protocol inside",
                        target.givens(),
                        "inspected, which refuses both",
                        outcome(now),
                        explain(call, then, now)))
                : Optional.empty();
    }

    private Finding.@Nullable Example example(Call call, Forecast then, Forecast now) {
        List<String> givens = new ArrayList<>(target.givens());
        String was = outcome(then);
        String is = outcome(now);
        boolean looser = Call.openness(now) > Call.openness(then);
        boolean explainable = true;
        if (term != null) {
            switch (term.kind()) {
                case REQUIRE ->
                    looser &= Set.of(Reason.ARGUMENT_DENIED, Reason.BODY_DENIED).contains(Call.reason(then));
                case APPROVAL -> looser &= Call.reason(then) == Reason.APPROVAL_REQUIRED;
                case SECRET_IN_REQUEST -> looser &= Call.reason(then) == Reason.SECRET_IN_REQUEST;
                case RATE_LIMIT, PIN -> {
                    looser &= Set.of(Reason.RATE_LIMITED, Reason.TOOL_CHANGED).contains(Call.reason(then));
                    givens.add(
                            term.value() instanceof ToolGuard.RateLimit limit
                                    ? "the Pod has made %d such calls in the last %d seconds"
                                            .formatted(
                                                    limit.calls(), limit.per().toSeconds())
                                    : "the server lists the tool with another definition than the old pin's");
                    explainable = false;
                }
                case CREDENTIAL -> {
                    looser = carries(after, now, term.name()) && !carries(before, then, term.name());
                    was += Call.openness(then) > 0 ? ", without " + term.name() : "";
                    is += ", with " + term.name();
                }
                case SECRET_IN_REPLY -> {
                    looser = inReplies(now).compareTo(inReplies(then)) < 0;
                    givens.add("the reply holds a secret");
                    was = "the reply is " + outcome(inReplies(then));
                    is = "the reply is " + outcome(inReplies(now));
                    explainable = false;
                }
                case HIDING -> {
                    String shown = tools.stream()
                            .filter(tool -> lists(now, tool) && !lists(then, tool))
                            .findFirst()
                            .orElse(null);
                    looser = shown != null;
                    was = "the list hides " + shown;
                    is = "the list shows " + shown;
                    explainable = false;
                }
                default -> {}
            }
        }
        if (!looser) {
            return null;
        }
        if (call.asUrl()) {
            givens.add("it is sent as a whole URL, not through a tunnel");
        }
        return new Finding.Example(
                after.pod, call.toString(), givens, was, is, explainable ? explain(call, then, now) : List.of());
    }

    /** The flags, if {@code explain} comes to the same verdicts with no more than they say. */
    private List<String> explain(Call call, Forecast then, Forecast now) {
        SimulatedCall plain =
                call.described().by(SimulatedCaller.labelled(after.pod.namespace(), after.pod.labels()), target.dns());
        SimulationResult was = SimulationResult.of(plain, before.version.snapshot);
        SimulationResult is = SimulationResult.of(plain, after.version.snapshot);
        if (call.asUrl()
                || was.prediction() != Prediction.of(then)
                || is.prediction() != Prediction.of(now)
                || Call.reason(is.forecast()) != Call.reason(now)) {
            return List.of();
        }
        List<String> flags = new ArrayList<>(List.of("--namespace", after.pod.namespace()));
        after.pod.labels().forEach((key, value) -> flags.addAll(List.of("--label", key + "=" + value)));
        flags.addAll(call.flags());
        return flags;
    }

    private static String outcome(Forecast forecast) {
        String reason = " (" + Call.reason(forecast).code() + ")";
        return switch (Call.openness(forecast)) {
            case 0 -> (Prediction.of(forecast) == Prediction.ALLOWED ? "answered by the gateway" : "denied") + reason;
            case 1 -> "waits for approval";
            default -> "allowed" + reason;
        };
    }

    private static String outcome(ToolGuard.Secrets.Action action) {
        return switch (action) {
            case ALLOW -> "passed on";
            case REDACT -> "redacted";
            case DENY -> "denied";
        };
    }

    private boolean carries(View view, Forecast forecast, String credential) {
        return forecast.verdict() instanceof Verdict.Allow allow
                && !allow.changes().isEmpty()
                && new Terms(view, forecast, payload)
                        .all(Terms.Kind.CREDENTIAL).stream()
                                .anyMatch(one -> one.value().equals(credential));
    }

    private ToolGuard.Secrets.Action inReplies(Forecast forecast) {
        ListPolicy lists = forecast.known().lists();
        SecretPolicy policy = lists == null ? null : SecretPolicy.of(lists, Collections.singletonList(payload.tool()));
        return policy == null || policy.observes()
                ? ToolGuard.Secrets.Action.ALLOW
                : policy.redacts() ? ToolGuard.Secrets.Action.REDACT : ToolGuard.Secrets.Action.DENY;
    }

    private static boolean lists(Forecast forecast, String tool) {
        ListPolicy lists = forecast.known().lists();
        return lists == null || lists.view(pin -> {}).shows(ListKind.TOOLS, tool, () -> "");
    }

    /** A store in which the term's limit is used up, or its pin is broken. */
    private StateStore state() {
        Object lost = term == null ? "" : term.value();
        return new StateStore() {
            @Override
            public StateView read(Set<? extends StateKey> keys) {
                Map<StateKey.RateLimit, Duration> full = new HashMap<>();
                Set<StateKey.Pin> changed = new HashSet<>();
                for (StateKey key : keys) {
                    if (key instanceof StateKey.RateLimit limit && limit.limit().equals(lost)) {
                        full.put(limit, limit.limit().per());
                    } else if (key instanceof StateKey.Pin pin && pin.digest().equals(lost)) {
                        changed.add(pin);
                    }
                }
                return new StateView(true, full, changed);
            }

            @Override
            public boolean commit(Set<? extends Effect> effects) {
                throw new IllegalStateException("a forecast commits nothing");
            }
        };
    }
}

package dev.toolgate.policy;

import com.google.common.collect.Sets;
import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.net.Body;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.guard.CompiledToolGuard;
import dev.toolgate.policy.guard.GuardEvaluator;
import dev.toolgate.policy.guard.ListPolicy;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.state.Effect;
import dev.toolgate.policy.state.StateKey;
import dev.toolgate.policy.state.StateView;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * All that a caller's policy says of a request's head.
 *
 * @param observed what would hold if the policies in observe mode were enforced; null if there are none
 */
public record HeadMatch(
        Request request, HeadVerdict enforced, @Nullable HeadVerdict observed, EngineOptions options) {
    static final ParsedBody NO_BODY = new ParsedBody.Empty();

    /** Whether the whole body must be read before any byte of the request is forwarded. */
    boolean needsBody() {
        return enforced.needsBody()
                || request.authority().host().isStdio()
                || (observed != null && observed.needsBody() && enforced.chain().ending() instanceof Verdict.Allow);
    }

    /** One pass serves all rules, unless guards of both kinds match: what is only observed must not deny a call. */
    Need.Parse parse(Body body, boolean forObserved) {
        GuardEvaluator enforcing = enforced.guards();
        GuardEvaluator observing = observed == null ? null : observed.guards();
        GuardEvaluator guards = enforcing == null || (forObserved && observing != null) ? observing : enforcing;
        return new Need.Parse(
                request.headers(), body, options.bodyLimits(), guards == null ? null : guards.selection());
    }

    Set<StateKey> stateKeys(ParsedBody body) {
        return observed == null
                ? enforced.stateKeys(body)
                : Sets.union(enforced.stateKeys(body), observed.stateKeys(body)).immutableCopy();
    }

    Verdict judge(ParsedBody body, ParsedBody observedBody, StateView state) {
        Verdict verdict = enforced.judge(body, request, options, state);
        if (request.authority().host().isStdio()) {
            verdict = StdioRules.apply(verdict, body, request, options);
        }
        if (observed == null || !(verdict instanceof Verdict.Allow allow)) {
            return verdict;
        }
        Verdict shadow = observed.judge(observedBody, request, options, state);
        // An observed limit counts calls too, or it could never say what it would deny.
        // Its marks are only logged, since enforced policies would see them.
        List<Effect> effects = new ArrayList<>(allow.effects());
        List<String> marks = new ArrayList<>(0);
        for (Effect effect : shadow instanceof Verdict.Allow also ? also.effects() : List.<Effect>of()) {
            if (effect instanceof Effect.MarkPod mark) {
                marks.add(mark.key().name());
            } else {
                effects.add(effect);
            }
        }
        Decision decision = allow.decision().withObserved(shadow.decision());
        return allow.withDecision(
                        marks.isEmpty() ? decision : decision.withDetail("would mark: " + String.join(", ", marks)))
                .withEffects(List.copyOf(effects));
    }

    /** The verdict on a request with no body. What it denies is denied with any body. */
    Verdict judgeAlone() {
        return judge(NO_BODY, NO_BODY, StateView.EMPTY);
    }

    /** The verdict on a body that cannot be held: a denial by the first enforced rule that needs it, if any does. */
    Verdict judgeUnread() {
        ParsedBody unread = new ParsedBody.TooLarge(options.bodyLimits().maxBytes());
        return judge(unread, unread, StateView.EMPTY);
    }

    /** What may be listed by the server that takes such requests; null if no guard has a say. */
    @Nullable
    ListPolicy lists() {
        GuardEvaluator enforcing = enforced.guards();
        GuardEvaluator observing = observed == null ? null : observed.guards();
        GuardEvaluator any = enforcing == null ? observing : enforcing;
        return any == null ? null : new ListPolicy(enforced.chain(), guardsOf(enforcing), guardsOf(observing), any);
    }

    private static List<CompiledToolGuard> guardsOf(@Nullable GuardEvaluator matching) {
        return matching == null ? List.of() : matching.guards();
    }
}

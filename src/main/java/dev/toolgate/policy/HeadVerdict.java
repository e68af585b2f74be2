package dev.toolgate.policy;

import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.guard.GuardEvaluator;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.profile.ChainMatch;
import dev.toolgate.policy.state.StateKey;
import dev.toolgate.policy.state.StateView;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The result of matching a request's head against one {@link PolicySet}. The checks of the body remain. */
record HeadVerdict(ChainMatch chain, @Nullable GuardEvaluator guards) {
    static HeadVerdict settled(Verdict verdict) {
        return new HeadVerdict(ChainMatch.settled(verdict), null);
    }

    boolean needsBody() {
        return guards != null || chain.needsBody();
    }

    /** None for a call that is denied by its name, which need not wait for the store. */
    Set<StateKey> stateKeys(ParsedBody body) {
        String tool = body instanceof ParsedBody.Message message && message.isToolCall() ? message.subject() : null;
        return guards == null || tool == null || chain.deniesByName(tool) ? Set.of() : guards.stateKeys(tool);
    }

    Verdict judge(ParsedBody body, Request request, EngineOptions options, StateView state) {
        Verdict ofProfiles = chain.judge(body, request, options, guards != null);
        return guards == null ? ofProfiles : guards.apply(ofProfiles, body, state);
    }
}

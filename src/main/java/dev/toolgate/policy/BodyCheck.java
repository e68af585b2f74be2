package dev.toolgate.policy;

import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.net.Body;
import dev.toolgate.policy.state.StateKey;
import dev.toolgate.policy.state.StateView;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A head with its body, read as far as its rules need.
 *
 * @param lacks what the reading still needs; null once it is done
 */
record BodyCheck(
        HeadMatch head,
        ParsedBody parsed,
        ParsedBody observed,
        @Nullable Need<?> lacks) {
    /** Reads {@code replacement}, or the request's own body if that is null. */
    static BodyCheck of(HeadMatch head, @Nullable Body replacement, Known known) {
        if (!head.needsBody()) {
            return unread(head, null);
        }
        Body body = replacement == null ? known.answer(Need.BODY) : replacement;
        if (body == null) {
            return unread(head, Need.BODY);
        }
        Need.Parse parse = head.parse(body, false);
        Need.Parse parseObserved = head.observed() == null ? parse : head.parse(body, true);
        ParsedBody parsed = known.answer(parse);
        ParsedBody observed = known.answer(parseObserved);
        return parsed == null || observed == null
                ? unread(head, parsed == null ? parse : parseObserved)
                : new BodyCheck(head, parsed, observed, null);
    }

    private static BodyCheck unread(HeadMatch head, @Nullable Need<?> lacks) {
        return new BodyCheck(head, HeadMatch.NO_BODY, HeadMatch.NO_BODY, lacks);
    }

    Set<StateKey> stateKeys() {
        return head.stateKeys(parsed);
    }

    Step judge(Known known) {
        return judge(known, stateKeys());
    }

    /** {@code keys} include its own {@link #stateKeys}. */
    Step judge(Known known, Set<StateKey> keys) {
        if (lacks != null) {
            return new Step.Lacks(lacks);
        }
        Need.State read = new Need.State(keys);
        StateView state = keys.isEmpty() ? StateView.EMPTY : known.answer(read);
        return state == null ? new Step.Lacks(read) : judge(state);
    }

    Step.Judged judge(StateView state) {
        return new Step.Judged(
                head.judge(parsed, observed, state), parsed, head.enforced().chain());
    }
}

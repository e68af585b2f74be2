package dev.toolgate.policy.credential;

import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Denial;
import dev.toolgate.policy.decision.HeaderChange;
import java.util.List;
import java.util.Map;

/** What one rule's {@code tokenTransformation} makes of a request, as far as it is worked out. */
sealed interface Step {
    /** The request goes on, with these changes. */
    record Change(List<HeaderChange> changes) implements Step {}

    /** The rule's {@code failStrategy} decides. {@code why} goes to the decision log. */
    record Fail(String why) implements Step {}

    /** The caller gets this reply, and the origin nothing. */
    record Answer(Decision decision, Denial reply) implements Step {}

    /** It needs a credential. {@code fields} go to a provider. */
    record Fetch(ProviderQuery.Kind kind, Map<String, Object> fields, Use use) implements Step {}

    interface Use {
        /** Never gives a {@link Fetch}. {@code earlier} are the chain's changes so far. */
        Step apply(Token token, List<HeaderChange> earlier);
    }
}

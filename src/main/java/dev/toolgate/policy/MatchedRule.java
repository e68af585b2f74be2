package dev.toolgate.policy;

import dev.toolgate.manifest.TokenTransformation;
import org.jspecify.annotations.Nullable;

/** A rule that the chain reached, and the entry of its {@code match} that the request fits best. */
record MatchedRule(CompiledRule rule, RequestMatcher matcher, MatchStrength fit) {
    boolean changesHeaders() {
        return fit.atLeast(MatchStrength.CANONICAL);
    }

    @Nullable
    TokenTransformation credential() {
        return fit.atLeast(MatchStrength.AS_SENT) ? rule.credential() : null;
    }
}

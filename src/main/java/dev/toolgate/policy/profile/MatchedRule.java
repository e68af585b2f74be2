package dev.toolgate.policy.profile;

import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.policy.match.MatchStrength;
import dev.toolgate.policy.match.RequestMatcher;
import org.jspecify.annotations.Nullable;

/** A rule that the chain reached, and the entry of its {@code match} that the request fits best. */
public record MatchedRule(CompiledRule rule, RequestMatcher matcher, MatchStrength strength) {
    public boolean changesHeaders() {
        return strength.atLeast(MatchStrength.CANONICAL);
    }

    @Nullable
    public TokenTransformation credential() {
        return strength.atLeast(MatchStrength.AS_SENT) ? rule.credential() : null;
    }
}

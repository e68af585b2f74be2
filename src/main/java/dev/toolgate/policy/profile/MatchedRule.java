package dev.toolgate.policy.profile;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.match.MatchStrength;
import dev.toolgate.policy.match.RequestMatcher;
import java.util.List;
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

    /** A callout's changes apply however loosely the rule matched, though the rule's own may not. */
    MatchedRule withChanges(List<HeaderChange> added) {
        if (added.isEmpty()) {
            return this;
        }
        List<HeaderChange> all =
                changesHeaders() ? ImmutableList.copyOf(Iterables.concat(rule.changes(), added)) : added;
        return new MatchedRule(rule.withChanges(all), matcher, strength.or(MatchStrength.CANONICAL));
    }
}

package dev.toolgate.policy;

import dev.toolgate.manifest.TokenTransformation;
import org.jspecify.annotations.Nullable;

/** A rule that the chain reached, and the entry of its {@code match} that the request fits best. */
record Step(CompiledRule rule, Clause clause, Fit fit) {
    boolean changesHeaders() {
        return fit.atLeast(Fit.CANONICAL);
    }

    @Nullable
    TokenTransformation credential() {
        return fit.atLeast(Fit.AS_SENT) ? rule.credential() : null;
    }
}

package dev.toolgate.policy.credential;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.collect.Lists;
import dev.toolgate.expression.ExpressionException;
import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.HeaderNames;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.TokenTransformation.ApiKey;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.decision.HeaderChange;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The type {@code ApiKey}: puts a key into headers. */
final class ApiKeyHeaders {
    private static final CharMatcher CONTROL = CharMatcher.javaIsoControl();

    private ApiKeyHeaders() {}

    static Step prepare(ApiKey action, Facts facts) throws ExpressionException {
        List<String> headers = holds(action.when(), facts.request())
                ? Lists.transform(action.headers().of(facts), Ascii::toLowerCase)
                : List.of();
        if (headers.isEmpty()) {
            return new Step.Change(List.of());
        }
        if (!headers.stream().allMatch(HeaderNames::isChangeable)) {
            return new Step.Fail("targetHeaders chose a name that is no header, or one that the gateway manages");
        }
        return new Step.Fetch(
                ProviderQuery.Kind.API_KEY,
                Map.of(),
                (token, earlier) -> token instanceof Token.Value key
                        ? inject(action, facts, headers, key.secret())
                        : new Step.Fail(((Token.Missing) token).why()));
    }

    private static boolean holds(Match.@Nullable Named when, Facts.Request request) {
        String value = when == null ? null : request.headers().get(when.name());
        return when == null || (value != null && when.value().matches(value));
    }

    /** Sets every header or none. */
    private static Step inject(ApiKey action, Facts facts, List<String> headers, String key) {
        List<HeaderChange> changes = new ArrayList<>();
        try {
            for (String name : headers) {
                String arrived = facts.request().headers().getOrDefault(name, "");
                String value = action.value().of(facts.withCredential(new Facts.Credential(key, name, arrived)));
                if (CONTROL.matchesAnyOf(value)) {
                    return new Step.Fail("the value for " + name + " holds a line break or another control character");
                }
                changes.add(new HeaderChange(name, WireText.toBytes(value.strip())));
            }
        } catch (ExpressionException e) {
            return new Step.Fail(String.valueOf(e.getMessage()));
        }
        return new Step.Change(changes);
    }
}

package dev.toolgate.enforce;

import com.google.common.collect.Maps;
import dev.toolgate.policy.credential.ProviderQuery;
import dev.toolgate.policy.credential.Token;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Answers the engine's questions to the credential provider. A failure is a token that is missing. */
public interface CredentialSource {
    /** For a message that will not be sent: the provider is not asked, and is taken to answer. */
    CredentialSource ASSUMED =
            queries -> CompletableFuture.completedFuture(Maps.toMap(queries, CredentialSource::assumed));

    /** Never blocks. The future may be cancelled. */
    CompletableFuture<Map<ProviderQuery, Token>> fetch(Set<ProviderQuery> queries);

    private static Token assumed(ProviderQuery query) {
        return switch (query.kind()) {
            case API_KEY, OAUTH_BEARER -> new Token.Value("credential");
            case STS -> Token.Sts.of(key -> "credential");
            case OAUTH_SESSION -> new Token.Session(Map.of());
            case OAUTH_POLL, OAUTH_REFRESH -> new Token.Granted(Map.of());
        };
    }
}

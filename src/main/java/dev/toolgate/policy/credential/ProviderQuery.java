package dev.toolgate.policy.credential;

import java.util.Map;

/**
 * What the credential provider is asked. Equal queries share one answer.
 *
 * @param fields the rule's parameters for a key, or what an OAuth client sent, under the provider's names
 */
public record ProviderQuery(Kind kind, String provider, String resourceId, Map<String, Object> fields) {
    /** Each names the {@link Token} that a good answer is. */
    public enum Kind {
        /** A {@link Token.Value}. */
        API_KEY,
        /** A {@link Token.Sts}. */
        STS,
        /** Starts a device authorization: a {@link Token.Session}. */
        OAUTH_SESSION,
        /** Asks whether the user has approved it: a {@link Token.Granted}. */
        OAUTH_POLL,
        /** A {@link Token.Granted}. */
        OAUTH_REFRESH,
        /** The access token itself: a {@link Token.Value}. */
        OAUTH_BEARER
    }

    /** The fields may hold a device code. */
    @Override
    public String toString() {
        return kind + " from " + provider + " for " + resourceId;
    }
}

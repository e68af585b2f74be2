package dev.toolgate.policy.credential;

import com.google.common.base.CharMatcher;
import dev.toolgate.manifest.Secret;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** A credential, or why there is none. */
public sealed interface Token {
    record Value(String secret) implements Token {
        @Override
        public String toString() {
            return "a credential";
        }
    }

    /** Temporary keys for Alibaba Cloud. */
    record Sts(String accessKeyId, String accessKeySecret, String securityToken) implements Token {
        /** {@code entries} gives the value for each of {@link Secret#STS_KEYS}. */
        public static Token of(Function<String, String> entries) {
            List<String> values = Secret.STS_KEYS.stream().map(entries).toList();
            return values.stream().allMatch(Token::isVisibleAscii)
                    ? new Sts(values.get(0), values.get(1), values.get(2))
                    : new Missing("each of " + String.join(", ", Secret.STS_KEYS) + " must be given, in visible ASCII");
        }

        @Override
        public String toString() {
            return "a credential";
        }
    }

    /** A device authorization that has begun: the fields of RFC 8628, section 3.2. */
    record Session(Map<String, Object> fields) implements Token {}

    /** The provider holds an access token. {@code fields} are what the client may know of it, under OAuth's names. */
    record Granted(Map<String, Object> fields) implements Token {}

    /**
     * The provider's OAuth error, in words meant for the client.
     *
     * @param state the provider's own {@code status}, such as {@code NotAuthorized}
     * @param retryAfter in seconds; 0 for no advice
     */
    record Refused(
            String state,
            int status,
            String code,
            String description,
            boolean retryable,
            boolean needsAuthorization,
            long retryAfter)
            implements Token {}

    /** Whether it is safe as a word of a header. */
    static boolean isVisibleAscii(String text) {
        return !text.isEmpty() && CharMatcher.inRange('!', '~').matchesAllOf(text);
    }

    /** {@code why} goes to the decision log, never to the caller. */
    record Missing(String why) implements Token {}
}

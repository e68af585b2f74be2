package dev.toolgate.manifest;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Uses a credential on the sandbox's behalf. */
public record TokenTransformation(Source source, boolean blocksOnFailure, Type type) {

    public sealed interface Source {}

    public record FromSecret(Reference secret) implements Source {}

    public record FromProvider(String name, Map<String, Value<Object>> parameters) implements Source {}

    public sealed interface Type {}

    /**
     * Puts a key into some of the request's headers.
     *
     * @param when a header that the request must have for anything to happen
     * @param headers their names, in any case
     */
    public record ApiKey(Match.@Nullable Named when, Value<List<String>> headers, Value<String> value)
            implements Type {}

    /** Signs a request to Alibaba Cloud again, with the real keys. */
    public record AliyunSts() implements Type {}

    /**
     * Plays one part of the OAuth device flow. Each map holds fields to add to a kind of reply.
     *
     * @param allowedGrantTypes empty for any that the gateway knows
     */
    public record OAuth2(
            Operation operation,
            Set<String> allowedGrantTypes,
            Map<String, JsonNode> success,
            Map<String, JsonNode> error,
            Map<String, JsonNode> authorizationRequired)
            implements Type {
        public enum Operation {
            DEVICE_AUTHORIZATION,
            TOKEN,
            RESOURCE
        }
    }

    /** Whether the gateway answers in place of the origin, which ends the chain. */
    public boolean answersLocally() {
        return type instanceof OAuth2 oauth && oauth.operation() != OAuth2.Operation.RESOURCE;
    }

    /** The entries that its Secret must have. */
    public List<String> secretKeys() {
        return type instanceof AliyunSts ? Secret.STS_KEYS : List.of(Secret.API_KEY);
    }
}

package dev.toolgate.policy.credential;

import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ImmutableMap;
import dev.toolgate.manifest.TokenTransformation.OAuth2;
import dev.toolgate.net.Body;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.credential.ProviderQuery.Kind;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Denial;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.input.Request;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * The type {@code OAuth2}. It stands in for a server's device authorization and token endpoints, where the client gets
 * only placeholders, and puts the real token into requests for resources.
 */
record OAuthBroker(OAuth2 action) {
    private static final String DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code";
    private static final String REFRESH_GRANT = "refresh_token";
    private static final String PLACEHOLDER = "unused";
    private static final String JSON_TYPE = "application/json";
    private static final int MAX_BODY_BYTES = 64 * 1024;
    private static final Pattern LOGGABLE_CODE = Pattern.compile("[a-z_]{1,64}");
    private static final JsonMapper JSON = JsonMapper.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .build();

    /** For an operation that is answered locally. */
    static boolean needsBody(Request request) {
        return request.scheme().equals("https")
                && Set.of(Form.MEDIA_TYPE, JSON_TYPE).contains(Form.postedType(request));
    }

    Step prepare(Request request, Body body, long maxBodyBytes) {
        if (!request.scheme().equals("https")) {
            return refuse(403, "invalid_request", "OAuth needs HTTPS");
        }
        if (action.operation() == OAuth2.Operation.RESOURCE) {
            return new Step.Fetch(Kind.OAUTH_BEARER, Map.of(), (token, earlier) -> resource(token));
        }
        long maxBytes = Math.min(maxBodyBytes, MAX_BODY_BYTES);
        Map<String, String> parameters =
                needsBody(request) && body.size() <= maxBytes ? parameters(request, body) : null;
        if (parameters == null) {
            return refuse(
                    400,
                    "invalid_request",
                    "this must be a POST of a form or a JSON object of strings, with no repeats, in at most " + maxBytes
                            + " bytes");
        }
        return action.operation() == OAuth2.Operation.TOKEN
                ? grant(parameters)
                : ask(Kind.OAUTH_SESSION, Map.of("scopes", parameters.getOrDefault("scope", "")));
    }

    /** Null if they are malformed. */
    private static @Nullable Map<String, String> parameters(Request request, Body body) {
        Map<String, String> parameters = new HashMap<>();
        String bytes = Form.read(body);
        if (Form.postedType(request).equals(Form.MEDIA_TYPE)) {
            return Form.decode(bytes)
                            .allMatch(pair -> parameters.put(pair.name(), WireText.toText(pair.value())) == null)
                    ? parameters
                    : null;
        }
        try {
            JsonNode json = JSON.readTree(WireText.toText(bytes));
            if (!json.isObject() || !json.valueStream().allMatch(JsonNode::isString)) {
                return null;
            }
            json.forEachEntry((name, value) -> parameters.put(name, value.asString()));
            return parameters;
        } catch (JacksonException e) {
            return null;
        }
    }

    private Step grant(Map<String, String> parameters) {
        String type = parameters.getOrDefault("grant_type", "");
        if (type.isEmpty()) {
            return refuse(400, "invalid_request", "grant_type is missing");
        }
        boolean listed = action.allowedGrantTypes().isEmpty()
                || action.allowedGrantTypes().contains(type);
        if (!listed || !(type.equals(DEVICE_GRANT) || type.equals(REFRESH_GRANT))) {
            return refuse(400, "unsupported_grant_type", "this grant_type is not allowed here");
        }
        String name = type.equals(DEVICE_GRANT) ? "device_code" : "refresh_token";
        String proof = parameters.getOrDefault(name, "");
        if (proof.isEmpty()) {
            return refuse(400, "invalid_request", name + " is missing");
        }
        String scope = parameters.get("scope");
        return type.equals(DEVICE_GRANT)
                ? ask(Kind.OAUTH_POLL, Map.of("deviceSessionId", proof))
                : ask(Kind.OAUTH_REFRESH, scope == null ? Map.of() : Map.of("scopes", scope));
    }

    private Step ask(Kind kind, Map<String, Object> fields) {
        return new Step.Fetch(kind, fields, (token, earlier) -> relay(kind, token));
    }

    private Step relay(Kind asked, Token token) {
        if (token instanceof Token.Session session) {
            return reply(answered("a device authorization began"), 200, Map.of(), session.fields());
        }
        if (token instanceof Token.Granted granted) {
            Map<String, Object> fields = new LinkedHashMap<>(
                    ImmutableMap.of("access_token", PLACEHOLDER, "refresh_token", PLACEHOLDER, "token_type", "Bearer"));
            fields.putAll(granted.fields());
            fields.putAll(action.success());
            return reply(answered("the client got placeholders for its tokens"), 200, Map.of(), fields);
        }
        if (token instanceof Token.Refused refused) {
            return reply(
                    answered(why(refused)),
                    refused.status(),
                    asked == Kind.OAUTH_POLL && refused.retryAfter() > 0
                            ? Map.of("retry-after", Long.toString(refused.retryAfter()))
                            : Map.of(),
                    error(refused.code(), refused.description(), refused.needsAuthorization() && !refused.retryable()));
        }
        return unavailable(502, token);
    }

    private Step resource(Token token) {
        if (token instanceof Token.Value bearer) {
            return new Step.Change(List.of(new HeaderChange("authorization", "Bearer " + bearer.secret())));
        }
        if (token instanceof Token.Refused refused) {
            if (refused.state().equals("InsufficientScope")) {
                return challenge(refused, 403, "insufficient_scope", "the authorization does not cover this request");
            }
            if (refused.state().equals("NotAuthorized") || refused.needsAuthorization()) {
                return challenge(refused, 401, "invalid_token", "a new authorization is needed");
            }
        }
        return unavailable(503, token);
    }

    private Step challenge(Token.Refused cause, int status, String code, String description) {
        return reply(
                failed(cause),
                status,
                Map.of("www-authenticate", "Bearer error=\"" + code + "\""),
                error(code, description, status == 401));
    }

    private Step unavailable(int status, Token cause) {
        return reply(
                failed(cause),
                status,
                Map.of(),
                error("temporarily_unavailable", "no credential can be had at present", false));
    }

    private Step refuse(int status, String code, String description) {
        return reply(
                Decision.of(Result.BLOCKED, Reason.OAUTH_REFUSED, description),
                status,
                Map.of(),
                error(code, description, false));
    }

    private Map<String, Object> error(String code, String description, boolean needsAuthorization) {
        Map<String, Object> fields =
                new LinkedHashMap<>(ImmutableMap.of("error", code, "error_description", description));
        fields.putAll(action.error());
        if (needsAuthorization) {
            fields.putAll(action.authorizationRequired());
        }
        return fields;
    }

    private static Step reply(Decision decision, int status, Map<String, String> more, Map<String, Object> fields) {
        ImmutableListMultimap.Builder<String, String> headers = ImmutableListMultimap.builder();
        headers.put("content-type", JSON_TYPE)
                .put("cache-control", "no-store")
                .put("pragma", "no-cache")
                .putAll(more.entrySet());
        return new Step.Answer(decision, new Denial.Reply(status, headers.build(), JSON.writeValueAsString(fields)));
    }

    private static Decision answered(String detail) {
        return Decision.of(Result.ANSWERED, Reason.OAUTH_ANSWERED, detail);
    }

    private static Decision failed(Token cause) {
        return Decision.of(
                Result.ERROR,
                Reason.CREDENTIAL_FAILED,
                cause instanceof Token.Refused refused ? why(refused) : ((Token.Missing) cause).why());
    }

    private static String why(Token.Refused refused) {
        return "the credential provider answered "
                + (LOGGABLE_CODE.matcher(refused.code()).matches() ? refused.code() : "with an OAuth error");
    }
}

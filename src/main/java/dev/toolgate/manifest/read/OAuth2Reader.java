package dev.toolgate.manifest.read;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.manifest.TokenTransformation.OAuth2;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Node;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

/** Reads a {@code tokenTransformation} of type {@code OAuth2}. */
final class OAuth2Reader {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final Set<String> STANDARD_FIELDS = Set.of(
            "access_token",
            "device_code",
            "error",
            "error_description",
            "error_uri",
            "expires_in",
            "interval",
            "refresh_token",
            "scope",
            "token_type",
            "user_code",
            "verification_uri",
            "verification_uri_complete");

    private OAuth2Reader() {}

    static OAuth2 read(Field action, TokenTransformation.Source source, boolean blocks) {
        Field reference = action.get("credentialRef");
        if (source instanceof TokenTransformation.FromProvider provider) {
            if (!provider.parameters().isEmpty()) {
                reference.get("credentialProvider").get("parameters").fail("cannot be used with type: OAuth2");
            }
        } else if (reference.get("secret").isPresent() || reference.get("kind").isPresent()) {
            reference.fail("must be a credentialProvider for type: OAuth2");
        }
        if (!blocks) {
            action.get("failStrategy").fail("must be Block for type: OAuth2");
        }
        if (action.get("apiKey").isPresent()) {
            action.get("apiKey").fail("cannot be used with type: OAuth2");
        }

        return settings(action.require("oauth2"));
    }

    static OAuth2 settings(Field oauth) {
        oauth.only("operation", "customResponse");
        Field choice = oauth.require("operation").only("deviceAuthorization", "token", "resource");
        String name = choice.exactlyOne("deviceAuthorization", "token", "resource");
        takesNothing(choice.get("deviceAuthorization"));
        takesNothing(choice.get("resource"));
        List<String> grants = choice.get("token")
                .only("allowedGrantTypes")
                .get("allowedGrantTypes")
                .list(grant -> grant.nonEmptyText(Integer.MAX_VALUE));

        Field custom = oauth.get("customResponse").only("success", "error", "authorizationRequired");
        if (custom.get("success").isPresent() && !name.isEmpty() && !name.equals("token")) {
            custom.get("success").fail("is only for the operation token");
        }
        return new OAuth2(
                switch (name) {
                    case "deviceAuthorization" -> OAuth2.Operation.DEVICE_AUTHORIZATION;
                    case "token" -> OAuth2.Operation.TOKEN;
                    default -> OAuth2.Operation.RESOURCE;
                },
                Set.copyOf(grants),
                extension(custom.get("success")),
                extension(custom.get("error")),
                extension(custom.get("authorizationRequired")));
    }

    private static void takesNothing(Field operation) {
        operation.mapping().keys().forEach(key -> operation.get(key).fail("unknown field; this operation has none"));
    }

    private static Map<String, JsonNode> extension(Field field) {
        for (String key : Sets.intersection(field.mapping().keys(), STANDARD_FIELDS)) {
            field.get(key).fail("is a standard OAuth field, which the gateway sets");
        }
        return members(field);
    }

    private static Map<String, JsonNode> members(Field field) {
        return Maps.toMap(field.keys(), key -> json(field.get(key)));
    }

    private static JsonNode json(Field field) {
        if (field.is(Node.Mapping.class)) {
            return NODES.objectNode().setAll(members(field));
        }
        if (field.is(Node.Sequence.class)) {
            return NODES.arrayNode().addAll(field.list(OAuth2Reader::json));
        }
        JsonNode constant = JsonBody.constant(field);
        return constant == null ? NODES.stringNode(field.text()) : constant;
    }
}

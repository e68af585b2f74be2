package dev.toolgate.manifest.read;

import com.google.common.collect.Maps;
import dev.toolgate.manifest.Fingerprint;
import dev.toolgate.manifest.Value;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Node;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.DecimalNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Reads the {@code json} body of a webhook. Only its strings are templates, so no value can change its structure. */
final class JsonBody {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final Pattern NUMBER = Pattern.compile("-?(0|[1-9]\\d{0,99})(\\.\\d{1,99})?([eE][-+]?\\d{1,3})?");

    private JsonBody() {}

    static Value<String> read(Field field) {
        Value<JsonNode> tree = tree(field);
        return new Value.Written<>(Fingerprint.of(tree), facts -> tree.of(facts).toString());
    }

    private static Value<JsonNode> tree(Field field) {
        if (field.is(Node.Mapping.class)) {
            Map<String, Value<JsonNode>> members = Maps.toMap(field.keys(), key -> tree(field.get(key)));
            return new Value.Written<>("{" + Fingerprint.of(members), facts -> {
                ObjectNode object = NODES.objectNode();
                for (Map.Entry<String, Value<JsonNode>> member : members.entrySet()) {
                    object.set(member.getKey(), member.getValue().of(facts));
                }
                return object;
            });
        }
        if (field.is(Node.Sequence.class)) {
            List<Value<JsonNode>> items = field.list(JsonBody::tree);
            return new Value.Written<>("[" + Fingerprint.of(items), facts -> {
                ArrayNode array = NODES.arrayNode();
                for (Value<JsonNode> item : items) {
                    array.add(item.of(facts));
                }
                return array;
            });
        }
        return leaf(field);
    }

    /** A scalar that is not text, or else null. */
    static @Nullable JsonNode constant(Field field) {
        if (field.is(Node.Null.class)) {
            return NODES.nullNode();
        }
        if (field.isFlag()) {
            return NODES.booleanNode(field.flag());
        }
        return NUMBER.matcher(field.unquoted()).matches()
                ? DecimalNode.valueOf(new BigDecimal(field.unquoted()))
                : null;
    }

    private static Value<JsonNode> leaf(Field field) {
        JsonNode constant = constant(field);
        if (constant != null) {
            return new Value.Constant<>(constant);
        }
        Value<String> template = AuditReader.template(field, Integer.MAX_VALUE);
        return new Value.Written<>(Fingerprint.of(template), facts -> NODES.stringNode(template.of(facts)));
    }
}

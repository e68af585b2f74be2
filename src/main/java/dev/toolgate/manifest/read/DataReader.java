package dev.toolgate.manifest.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.google.common.collect.Maps;
import dev.toolgate.manifest.ConfigMap;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Secret;
import dev.toolgate.manifest.syntax.Field;
import java.util.Base64;
import java.util.Map;

/** Reads a Secret or a ConfigMap. No error about a Secret quotes it. */
final class DataReader {
    private static final CharMatcher LINE_BREAK = CharMatcher.anyOf("\r\n");

    private DataReader() {}

    static Secret secret(ObjectId id, Field root) {
        Field plain = root.get("stringData").nullable().unquotable().mapping();
        Field encoded = root.get("data").nullable().unquotable().mapping();
        Map<String, String> entries = Maps.toMap(
                Secret.KEYS,
                key -> plain.get(key).isPresent()
                        ? plain.get(key).text().strip()
                        : encoded.get(key).parsed(DataReader::decode).orElse("").strip());
        return new Secret(id, root.location(), Map.copyOf(Maps.filterValues(entries, value -> !value.isEmpty())));
    }

    static ConfigMap configMap(ObjectId id, Field root) {
        return new ConfigMap(id, root.location(), texts(root.get("data").nullable()));
    }

    static Map<String, String> texts(Field field) {
        return Maps.toMap(
                field.mapping().keys(), key -> field.get(key).nullable().text());
    }

    /** The base64 command wraps its lines, and an API server accepts that. */
    private static String decode(String base64) {
        try {
            return new String(Base64.getDecoder().decode(LINE_BREAK.removeFrom(base64)), UTF_8);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("is not base64; plain text goes under stringData", e);
        }
    }
}

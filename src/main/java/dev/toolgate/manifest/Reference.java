package dev.toolgate.manifest;

import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Format;

/**
 * Names a Secret or a ConfigMap.
 *
 * @param namespace empty for that of the calling Pod
 */
public record Reference(Kind kind, String namespace, String name) {
    public ObjectId from(Pod caller) {
        return new ObjectId(kind, namespace.isEmpty() ? caller.namespace() : namespace, name);
    }

    public static Reference read(Kind kind, Field field, ObjectId profile) {
        Field namespace = field.get("namespace");
        return new Reference(
                kind,
                namespace.text().isEmpty() ? profile.namespace() : namespace.text(Format.NAMESPACE),
                field.require("name").text(Format.NAME));
    }
}

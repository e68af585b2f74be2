package dev.toolgate.manifest.read;

import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Reference;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Format;

/** Reads a profile's reference to a Secret or a ConfigMap. */
final class ReferenceReader {
    private ReferenceReader() {}

    static Reference read(Kind kind, Field field, ObjectId profile) {
        Field namespace = field.get("namespace");
        return new Reference(
                kind,
                namespace.text().isEmpty() ? profile.namespace() : namespace.text(Format.NAMESPACE),
                field.require("name").text(Format.NAME));
    }
}

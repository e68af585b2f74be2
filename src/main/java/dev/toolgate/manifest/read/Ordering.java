package dev.toolgate.manifest.read;

import dev.toolgate.manifest.syntax.Field;
import java.time.Instant;
import java.time.format.DateTimeParseException;

/** Reads the fields that put policies in order. */
final class Ordering {
    private static final int DEFAULT_PRIORITY = 1000;

    private Ordering() {}

    static int priority(Field spec) {
        return spec.get("priority").integer(0, Integer.MAX_VALUE, DEFAULT_PRIORITY);
    }

    static Instant created(Field root) {
        Field field = root.get("metadata").get("creationTimestamp").nullable();
        try {
            return field.isPresent() ? Instant.parse(field.text()) : Instant.MIN;
        } catch (DateTimeParseException e) {
            field.fail("must be a time such as 2026-01-31T09:30:00Z");
            return Instant.MIN;
        }
    }
}

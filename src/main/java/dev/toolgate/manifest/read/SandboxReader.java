package dev.toolgate.manifest.read;

import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.PolicyAnnotations;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.syntax.Field;
import java.time.Instant;
import java.util.List;

/** Reads the rules that OpenKruise's sandbox-manager keeps in an annotation of a Sandbox. */
public final class SandboxReader {
    public static final String ANNOTATION = "agents.kruise.io/security-rules";

    private SandboxReader() {}

    static SecurityProfile read(ObjectId id, Field root) {
        Field annotation = annotation(root);
        return new SecurityProfile(
                id,
                annotation.location(),
                PolicyAnnotations.NONE,
                Instant.MIN,
                0,
                LabelSelector.EVERYTHING,
                ProfileReader.rules(annotation.json(), id),
                List.of(),
                List.of(),
                List.of());
    }

    static Field annotation(Field root) {
        return root.get("metadata")
                .get("annotations")
                .nullable()
                .including(ANNOTATION)
                .get(ANNOTATION);
    }
}

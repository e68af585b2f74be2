package dev.toolgate.manifest.read;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSet;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.PolicyAnnotations;
import dev.toolgate.manifest.syntax.Field;

/** Reads the {@code toolgate.dev} annotations of a policy. */
final class AnnotationsReader {
    private static final String MODE = "toolgate.dev/mode";
    private static final String IGNORE = "toolgate.dev/ignore";

    private AnnotationsReader() {}

    static PolicyAnnotations read(ObjectId id, Field root) {
        Field annotations = root.get("metadata").get("annotations").nullable().including(MODE, IGNORE);
        Field mode = annotations.get(MODE);
        boolean observing = mode.oneOf("enforce", "observe").equals("observe");
        if (observing && (id.kind() == Kind.TRAFFIC_POLICY || id.kind() == Kind.GLOBAL_TRAFFIC_POLICY)) {
            mode.fail("only profiles and guards can observe");
        }
        return new PolicyAnnotations(
                observing,
                ImmutableSet.copyOf(Splitter.on(',')
                        .trimResults()
                        .omitEmptyStrings()
                        .split(annotations.get(IGNORE).text())));
    }
}

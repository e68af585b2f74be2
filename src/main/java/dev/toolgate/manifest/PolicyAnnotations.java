package dev.toolgate.manifest;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSet;
import dev.toolgate.manifest.syntax.Field;
import java.util.Set;

/**
 * What a policy's annotations ask of Toolgate.
 *
 * @param observing whether its denials are only logged
 * @param silenced the codes of findings that {@code check} leaves out
 */
public record PolicyAnnotations(boolean observing, Set<String> silenced) {
    public static final PolicyAnnotations NONE = new PolicyAnnotations(false, Set.of());
    public static final String MODE = "toolgate.dev/mode";
    public static final String IGNORE = "toolgate.dev/ignore";

    public static PolicyAnnotations read(ObjectId id, Field root) {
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

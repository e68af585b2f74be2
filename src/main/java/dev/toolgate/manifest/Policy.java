package dev.toolgate.manifest;

/** An object that governs the Pods it selects: those of its namespace, or of all for a global kind. */
public sealed interface Policy extends Manifest permits SecurityProfile, TrafficPolicy, ToolGuard {
    LabelSelector selector();

    PolicyAnnotations annotations();

    /** Whether a Pod's marks bear on what it says. */
    default boolean readsMarks() {
        return selector().requirements().stream().anyMatch(one -> Mark.isLabel(one.key()));
    }

    /** The namespace whose Pods it can select; empty for all. */
    default String governedNamespace() {
        return id().namespace();
    }
}

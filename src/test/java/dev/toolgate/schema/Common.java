package dev.toolgate.schema;

import static dev.toolgate.schema.Schema.INTEGER;
import static dev.toolgate.schema.Schema.TEXT;
import static dev.toolgate.schema.Schema.between;
import static dev.toolgate.schema.Schema.listOf;
import static dev.toolgate.schema.Schema.mapOf;
import static dev.toolgate.schema.Schema.object;
import static dev.toolgate.schema.Schema.oneOf;
import static dev.toolgate.schema.Schema.optional;
import static dev.toolgate.schema.Schema.required;

import dev.toolgate.manifest.LabelSelector.Operator;
import dev.toolgate.schema.Schema.Property;
import java.util.List;

/** What all the policy kinds have. */
final class Common {
    static final Schema PORT = between(1, 65_535);

    static final Schema REFERENCE = object(
            required("name", TEXT, "The object's name."),
            optional(
                    "namespace",
                    TEXT,
                    "Where it is. By default a namespaced policy's own; for a global one, the caller's, or for a Service the system namespace."));

    private static final Schema REQUIREMENT = object(
            required("key", TEXT, "The label to look at."),
            required("operator", oneOf((Object[]) Operator.values()), "How to test it."),
            optional("values", listOf(TEXT), "For In and NotIn."));

    static final Property SELECTOR = required(
            "selector",
            object(
                    optional("matchLabels", mapOf(TEXT), "Labels that a Pod must have."),
                    optional("matchExpressions", listOf(REQUIREMENT), "Tests that its labels must pass.")),
            "The calling Pods that this applies to. {} is all Pods of its namespace, or of every namespace for a global kind.");

    static final Property PRIORITY =
            optional("priority", between(0, Integer.MAX_VALUE), "Lower goes first. 1000 by default.");

    private static final Schema CONDITION = object(
            required("type", TEXT, "Accepted, ResolvedRefs, Programmed or Propagated."),
            required("status", oneOf("True", "False", "Unknown"), "Whether it holds."),
            optional("reason", TEXT, "Why, in a word."),
            optional("message", TEXT, "Why, for people."),
            optional("observedGeneration", INTEGER, "The generation that it speaks of."),
            optional("lastTransitionTime", TEXT.with("format", "date-time"), "When its status last changed."));

    static final Property STATUS = optional(
            "status",
            object(
                    optional("observedGeneration", INTEGER, "The last generation that the gateway read."),
                    optional(
                            "conditions",
                            listOf(CONDITION)
                                    .with("x-kubernetes-list-type", "map")
                                    .with("x-kubernetes-list-map-keys", List.of("type")),
                            "What the gateway made of it.")),
            "Whether the policy is in force.");

    private Common() {}
}

package dev.toolgate.schema;

import static dev.toolgate.schema.Schema.FLAG;
import static dev.toolgate.schema.Schema.TEXT;
import static dev.toolgate.schema.Schema.between;
import static dev.toolgate.schema.Schema.listOf;
import static dev.toolgate.schema.Schema.object;
import static dev.toolgate.schema.Schema.oneOf;
import static dev.toolgate.schema.Schema.optional;
import static dev.toolgate.schema.Schema.required;

/** A rule's {@code httpCallout}. */
final class CalloutSpec {
    private static final Schema FILTER = object(
            optional("allowList", listOf(TEXT), "Only these headers."),
            optional("denyList", listOf(TEXT), "All headers but these."));

    private static final Schema HEADERS = object(
            optional("enabled", FLAG, "Without a filter, this sends credentials too."),
            optional("filter", FILTER, "Exactly one of its lists."));

    private static final Schema BODY = object(
            optional("enabled", FLAG, "Holds the whole body, which must be UTF-8."),
            optional("maxBytes", between(1, 8 << 20), "A longer body is a failure. 1 MiB by default."));

    private static final Schema PHASE = object(
            optional("headers", HEADERS, "Whether the provider sees the headers."),
            optional("body", BODY, "Whether the provider sees the body."));

    static final Schema SPEC = object(
            required(
                    "provider", object(required("name", TEXT, "As the gateway's --callout names it.")), "Whom to ask."),
            optional("request", PHASE, "Asks before the request is sent. {} sends only metadata."),
            optional("response", PHASE, "Asks before the reply is passed on. {} sends only metadata."),
            optional(
                    "failStrategy",
                    oneOf("Block", "Allow", "Ignore"),
                    "When the callout fails. Block, the default, answers 500; the others go on without it."));

    private CalloutSpec() {}
}

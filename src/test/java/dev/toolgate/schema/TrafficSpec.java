package dev.toolgate.schema;

import static dev.toolgate.schema.Schema.TEXT;
import static dev.toolgate.schema.Schema.listOf;
import static dev.toolgate.schema.Schema.mapOf;
import static dev.toolgate.schema.Schema.object;
import static dev.toolgate.schema.Schema.oneOf;
import static dev.toolgate.schema.Schema.optional;
import static dev.toolgate.schema.Schema.required;

import dev.toolgate.manifest.TrafficRule.Protocol;

/** The {@code spec} of a TrafficPolicy. */
final class TrafficSpec {
    private static final Schema WORKLOAD = object(
            required("namespace", TEXT, "Where the Pods are."),
            required("selector", mapOf(TEXT), "Labels that they have."));

    private static final Schema PEERS = listOf(object(
            optional("cidr", TEXT, "A range of addresses."),
            optional("fqdn", TEXT, "A host name, or a wildcard such as *.example.com."),
            optional(
                    "service",
                    Common.REFERENCE,
                    "The addresses of a Service, or with the name * of all in a namespace."),
            optional("workload", WORKLOAD, "The addresses of some Pods.")));

    private static final Schema PORTS = object(
            optional(
                    "protocol",
                    oneOf((Object[]) Protocol.values()),
                    "By default, TCP in an allow and every protocol in a reject."),
            optional("port", Common.PORT, "One port, or the first of a range."),
            optional("endPort", Common.PORT, "The last of the range."));

    private static final Schema RULE = object(
            required("action", oneOf("allow", "reject"), "What happens to a connection that matches."),
            optional("from", PEERS, "Sources, with one field to an entry."),
            optional("to", PEERS, "Destinations, with one field to an entry."),
            optional("ports", listOf(PORTS), "Destination ports."));

    private static final Schema DIRECTION = object(optional("rules", listOf(RULE), "The first match decides."));

    static final Schema SPEC = object(
            Common.SELECTOR,
            Common.PRIORITY,
            optional("egress", DIRECTION, "Connections that the Pods open."),
            optional("ingress", DIRECTION, "Connections to the Pods, which never pass the gateway."));

    private TrafficSpec() {}
}

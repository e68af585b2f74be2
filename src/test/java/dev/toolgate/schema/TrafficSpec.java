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
            optional("cidr", TEXT, "A range of addresses, or one address."),
            optional(
                    "fqdn",
                    TEXT,
                    "A host name, or a wildcard such as *.example.com. An exact name also matches a connection to its address that gives no name, and in a reject, one that gives another."),
            optional(
                    "service",
                    Common.REFERENCE,
                    "The addresses of a Service and its endpoints, ready or not. The name * means all Services of the namespace."),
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
            optional(
                    "from",
                    PEERS,
                    "Sources, with one field to an entry; all by default. In egress this is the Pod's own address: it narrows an allow, and a reject ignores it."),
            optional(
                    "to",
                    PEERS,
                    "Destinations, with one field to an entry; all by default. In ingress this is the Pod's own address, as from is in egress."),
            optional("ports", listOf(PORTS), "Destination ports. By default, every port of every protocol."));

    private static final Schema DIRECTION =
            object(optional("rules", listOf(RULE), "The first match decides, and no match rejects."));

    static final Schema SPEC = object(
            Common.SELECTOR,
            Common.PRIORITY,
            optional("egress", DIRECTION, "Connections that the Pods open."),
            optional("ingress", DIRECTION, "Connections to the Pods. Only node mode and lockdown enforce this."));

    private TrafficSpec() {}
}

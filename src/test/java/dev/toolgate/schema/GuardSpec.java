package dev.toolgate.schema;

import static dev.toolgate.schema.Schema.FLAG;
import static dev.toolgate.schema.Schema.TEXT;
import static dev.toolgate.schema.Schema.between;
import static dev.toolgate.schema.Schema.listOf;
import static dev.toolgate.schema.Schema.object;
import static dev.toolgate.schema.Schema.oneOf;
import static dev.toolgate.schema.Schema.optional;
import static dev.toolgate.schema.Schema.required;

import dev.toolgate.manifest.ToolGuard.DenyAs;

/** The {@code spec} of a ToolGuard. */
final class GuardSpec {
    private static final Schema REQUIREMENT = object(
            required("expression", TEXT, "A CEL condition that a call must meet."),
            optional("message", TEXT, "What the agent is told if it does not."));

    private static final Schema RATE_LIMIT = object(
            required("calls", between(1, 100_000), "How many are let through."),
            required("per", TEXT, "In how long, from 1s to 24h."));

    private static final Schema APPROVAL = object(
            optional("when", TEXT, "A CEL condition that picks the calls. Without it, every call waits."),
            optional("timeout", TEXT, "How long a call waits before it is denied, from 1s to 24h. 5m by default."));

    private static final Schema TOOL = object(
            optional("names", listOf(TEXT), "Exact names. Without any, the entry covers every tool."),
            optional("require", listOf(REQUIREMENT), "All must hold."),
            optional("approval", APPROVAL, "Calls wait until a person approves them."),
            optional("rateLimit", RATE_LIMIT, "How often they may be called."),
            optional("pin", TEXT, "The digest that one tool's definition must have."),
            optional(
                    "marks", listOf(TEXT), "An allowed call gives its Pod the label mark.toolgate.dev/NAME for each."));

    private static final Schema SECRETS = object(
            optional("inRequests", oneOf("Allow", "Deny"), "Allow by default."),
            optional("inReplies", oneOf("Allow", "Redact", "Deny"), "Allow by default."),
            optional("exceptTools", listOf(TEXT), "Exact names of tools whose calls and results may hold secrets."));

    static final Schema SPEC = object(
            Common.SELECTOR,
            required("match", listOf(ProfileSpec.MATCH), "The guard applies if any entry matches."),
            optional("denyAs", oneOf((Object[]) DenyAs.values()), "The form that a denial takes."),
            optional("hideDeniedTools", FLAG, "Leaves denied tools out of tools/list. true by default."),
            optional("tools", listOf(TOOL), "Conditions on calls."),
            optional("require", listOf(REQUIREMENT), "Conditions on the body of any JSON request."),
            optional("secrets", SECRETS, "What becomes of messages that hold a credential or a private key."),
            optional("resources", object(required("allow", listOf(TEXT), "URI patterns.")), "What may be read."),
            optional("prompts", object(required("allow", listOf(TEXT), "Exact names.")), "What may be fetched."));

    private GuardSpec() {}
}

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
            required(
                    "expression",
                    TEXT,
                    "A CEL condition that a call must meet, of up to 2,048 characters. An error denies."),
            optional("message", TEXT, "What the agent is told if it does not."));

    private static final Schema RATE_LIMIT = object(
            required("calls", between(1, 100_000), "How many are let through."),
            required("per", TEXT, "In how long, from 1s to 24h."));

    private static final Schema APPROVAL = object(
            optional("when", TEXT, "A CEL condition that picks the calls. Without it, or if it fails, a call waits."),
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
            optional(
                    "inReplies",
                    oneOf("Allow", "Redact", "Deny"),
                    "Allow by default. Redact writes [REDACTED]. Deny puts an error in place of a result, or cuts the stream."),
            optional("exceptTools", listOf(TEXT), "Exact names of tools whose calls and results may hold secrets."));

    static final Schema SPEC = object(
            Common.SELECTOR,
            required(
                    "match",
                    listOf(ProfileSpec.MATCH),
                    "The guard applies if any entry matches. Name paths if the host serves anything besides MCP."),
            optional(
                    "denyAs", oneOf((Object[]) DenyAs.values()), "The form that a denial takes. ToolError by default."),
            optional(
                    "hideDeniedTools",
                    FLAG,
                    "Leaves out of tools/list the tools that a profile denies, or that fail a rule which reads neither args nor request. true by default."),
            optional("tools", listOf(TOOL), "Conditions on calls. Every entry that covers a tool applies."),
            optional(
                    "require",
                    listOf(REQUIREMENT),
                    "Conditions on any request that has a body, over body, pod and request."),
            optional("secrets", SECRETS, "What becomes of messages that hold a credential or a private key."),
            optional(
                    "resources",
                    object(required(
                            "allow",
                            listOf(TEXT),
                            "URIs, each exact or ending in *. One with a .. segment matches no prefix.")),
                    "What may be read, subscribed to or completed. Everything by default. A tool's result can still embed any resource."),
            optional(
                    "prompts",
                    object(required("allow", listOf(TEXT), "Exact names.")),
                    "What may be fetched or completed. Everything by default."));

    private GuardSpec() {}
}

package dev.toolgate.schema;

import static dev.toolgate.schema.Schema.ANYTHING;
import static dev.toolgate.schema.Schema.FLAG;
import static dev.toolgate.schema.Schema.TEXT;
import static dev.toolgate.schema.Schema.between;
import static dev.toolgate.schema.Schema.listOf;
import static dev.toolgate.schema.Schema.mapOf;
import static dev.toolgate.schema.Schema.object;
import static dev.toolgate.schema.Schema.oneOf;
import static dev.toolgate.schema.Schema.optional;
import static dev.toolgate.schema.Schema.required;

/** The {@code spec} of a SecurityProfile. */
final class ProfileSpec {

    private static final Schema COMPARISON = oneOf("Exact", "Prefix", "Regex");

    private static final Schema PATH = object(
            optional(
                    "type",
                    COMPARISON,
                    "Prefix by default, so /admin matches /administrator. A Regex is RE2, and not anchored."),
            required("value", TEXT, "What to compare the path with, without its query."));

    private static final Schema NAMED = object(
            required("name", TEXT, "Which one to look at."),
            optional("type", COMPARISON, "Exact by default. A Regex is RE2, and not anchored."),
            required("value", TEXT, "What to compare its value with."));

    private static final Schema METHOD =
            oneOf("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT", "TRACE");

    static final Schema MATCH = object(
            required(
                    "domains",
                    listOf(TEXT),
                    "Names, addresses, or *. A wildcard such as *.example.com takes any depth, but not example.com. Case and a final dot are ignored. Write an international name in its xn-- form."),
            optional("paths", listOf(PATH), "One must match."),
            optional("methods", listOf(METHOD), "One must match."),
            optional("ports", listOf(Common.PORT), "One must match."),
            optional("schemes", listOf(TEXT), "One must match."),
            optional("headers", listOf(NAMED), "All must match. A repeated header counts by its last value."),
            optional(
                    "queryParams",
                    listOf(NAMED),
                    "All must match. A repeated key counts by its first value, decoded."));

    private static final Schema RESPONSE = object(
            optional("statusCode", between(200, 599), "403 by default."),
            optional("body", TEXT, "The text of the answer."));

    private static final Schema TOOL_RULE = object(
            required("method", TEXT, "The JSON-RPC method. Only tools/call is enforced."),
            optional("toolNames", listOf(TEXT), "Exact names. Without any, the rule covers every tool."),
            required("action", oneOf("allow", "deny"), "What happens to a call that matches."));

    private static final Schema TOOL_POLICY = object(
            required("rules", listOf(TOOL_RULE), "The first match decides."),
            optional(
                    "defaultAction",
                    oneOf("allow", "deny"),
                    "For a call that no rule matches, and for an unreadable body. deny by default."),
            optional(
                    "unsupportedVersionAction",
                    oneOf("deny", "passthrough"),
                    "For a missing or unknown MCP version. deny by default; passthrough lets the call go unjudged."),
            optional(
                    "denyResponse",
                    RESPONSE,
                    "What a denied caller gets. Avoid 404 and 400, which clients take for the end of their session."));

    private static final Schema HEADERS =
            listOf(object(required("name", TEXT, "The header's name."), required("value", TEXT, "Its value.")));

    private static final Schema HEADER_CHANGES = object(
            optional(
                    "set",
                    HEADERS,
                    "Up to 16 headers to add or replace, named in lower case. A value is a Go template of up to 2,048 characters; if it fails, or gives a control character, the request gets 500."),
            optional("remove", listOf(TEXT), "Up to 16 other headers to drop, named in lower case."));

    private static final Schema VALUE = object(
            optional("value", TEXT, "Text, taken as it is."),
            optional("template", TEXT, "A Go template."),
            optional("cel", TEXT, "A CEL expression."));

    private static final Schema PROVIDER = object(
            required("name", TEXT, "What to ask the provider for."),
            optional("namespace", TEXT, "Accepted, and not used."),
            optional("parameters", mapOf(VALUE), "Sent along with the question."));

    private static final Schema CREDENTIAL = object(
            optional("secret", Common.REFERENCE, "A Secret that holds it."),
            optional("credentialProvider", PROVIDER, "Fetches it from the gateway's --credential-provider."),
            optional("kind", oneOf("Secret", "CredentialProvider"), "The older way to name a source, with name."),
            optional("name", TEXT, "Goes with kind."),
            optional("namespace", TEXT, "Goes with kind."));

    private static final Schema CONDITION = object(
            required("header", TEXT, "The request header to look at."),
            required("pattern", TEXT, "An RE2 expression for its value."));

    private static final Schema TARGETS = object(
            optional("names", listOf(TEXT), "Header names."),
            optional("cel", TEXT, "A CEL expression that gives header names."));

    private static final Schema API_KEY = object(
            optional("when", CONDITION, "Sets targetHeader only on requests that match."),
            optional("targetHeader", TEXT, "The header to set. Authorization by default."),
            optional("valueTemplate", TEXT, "A Go template for targetHeader's value."),
            optional("targetHeaders", TARGETS, "Several headers to set, in place of targetHeader."),
            optional("value", VALUE, "The value for each of targetHeaders."));

    private static final Schema FIELDS = ANYTHING.with("type", "object");

    private static final Schema GRANTS =
            object(optional("allowedGrantTypes", listOf(TEXT), "The grant_type values to accept. Any by default."));

    private static final Schema OPERATION = object(
            optional("deviceAuthorization", FIELDS, "Answers for the device authorization endpoint. Write {}."),
            optional("token", GRANTS, "Answers for the token endpoint, with placeholders."),
            optional("resource", FIELDS, "Puts the access token into the request. Write {}."));

    private static final Schema CUSTOM_RESPONSE = object(
            optional("success", FIELDS, "Added when the operation token succeeds."),
            optional("error", FIELDS, "Added to each error."),
            optional("authorizationRequired", FIELDS, "Added over those when the user must authorize again."));

    private static final Schema OAUTH = object(
            required("operation", OPERATION, "Exactly one part of the device flow."),
            optional(
                    "customResponse",
                    CUSTOM_RESPONSE,
                    "Fields to add to the gateway's replies, other than the standard ones."));

    private static final Schema TOKEN = object(
            optional("type", oneOf("ApiKey", "AliyunSTS", "OAuth2"), "How the credential is used. ApiKey by default."),
            optional("disabled", FLAG, "Turns this action off."),
            optional(
                    "failStrategy",
                    oneOf("Block", "Allow", "Ignore"),
                    "With no credential. Block, the default, answers 403; the others go on without it."),
            optional("credentialRef", CREDENTIAL, "Where the credential comes from."),
            optional("apiKey", API_KEY, "For ApiKey: where it goes in the request."),
            optional(
                    "oauth2",
                    OAUTH,
                    "For OAuth2: what this rule does. It needs a credentialProvider without parameters, and failStrategy Block."));

    private static final Schema BODY = object(
            optional("json", ANYTHING.with("type", "object"), "A JSON object whose strings are Go templates."),
            optional("text", TEXT, "A Go template."));

    private static final Schema REQUEST = object(
            optional("method", oneOf("POST", "PUT", "PATCH"), "POST by default."),
            optional("headers", HEADERS, "Their values are Go templates."),
            optional("body", BODY, "Either json or text."));

    private static final Schema WEBHOOK = object(
            required("url", TEXT, "A Go template for the receiver's URL."),
            optional("request", REQUEST, "What to send."),
            optional("timeout", TEXT, "For one attempt, from 500ms to 30s. 2s by default."));

    private static final Schema AUDITS = listOf(object(
            required("name", TEXT, "Unique in its list."),
            optional("when", TEXT, "A CEL condition. Without one, every request is reported."),
            required("webhook", WEBHOOK, "Where events go.")));

    private static final Schema TLS =
            object(required("action", oneOf("Deny", "Passthrough"), "Close it, or relay it unread."));

    private static final Schema ACTIONS = object(
            optional("bypass", FLAG, "Forwards the request, and skips the rules that follow."),
            optional("block", RESPONSE, "Answers the request, which is never forwarded."),
            optional("mcpToolPolicy", TOOL_POLICY, "Which MCP tools may be called."),
            optional(
                    "headerManipulation",
                    HEADER_CHANGES,
                    "Changes the request's headers, and a later change wins. It cannot set content-length or transfer-encoding, nor change host, trailer, proxy-authenticate or a hop-by-hop header."),
            optional(
                    "tls",
                    TLS,
                    "Decides on a TLS connection without inspecting it. The rule can match only on domains and ports, and have no other action but audit."),
            optional("tokenTransformation", TOKEN, "Adds a credential that the sandbox never holds."),
            optional("audit", AUDITS, "Webhooks for this rule, in place of the profile's."),
            optional("httpCallout", CalloutSpec.SPEC, "Has a provider judge the request, its reply, or both."));

    private static final Schema RULE = object(
            required("name", TEXT, "Unique in the profile. Decisions cite it."),
            required("match", listOf(MATCH), "The rule applies if all the fields of any entry match."),
            required("actions", ACTIONS, "What it then does."));

    private static final Schema TCP_MATCH = object(
            optional("cidrs", listOf(TEXT), "Ranges or bare addresses. One must match."),
            optional("ports", listOf(Common.PORT), "One must match."));

    private static final Schema TCP_RULE = object(
            required("name", TEXT, "Unique in its list. Decisions cite it."),
            required("match", listOf(TCP_MATCH), "The rule applies if all the fields of any entry match."),
            required(
                    "action",
                    oneOf("Allow", "Deny"),
                    "Deny answers 403 or closes the tunnel. Allow skips later profiles, with their tool policies."));

    private static final Schema INPUT = object(
            required("name", TEXT, "What expressions call it."),
            optional("inline", mapOf(TEXT), "Its values."),
            optional(
                    "configMap",
                    Common.REFERENCE,
                    "A ConfigMap that holds its values. While it is missing, only the expressions that read inputs fail."));

    static final Schema SPEC = object(
            Common.SELECTOR,
            Common.PRIORITY,
            optional("rules", listOf(RULE), "Tried in order."),
            optional("inputs", listOf(INPUT), "Data for CEL and templates."),
            optional("audit", AUDITS, "Webhooks for the rules that have none of their own."),
            optional(
                    "tcpRules",
                    listOf(TCP_RULE),
                    "Tried after the rules. The first match ends the chain of profiles."));

    private ProfileSpec() {}
}

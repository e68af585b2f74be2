package dev.toolgate.policy.decision;

import java.util.Locale;

/** Why a decision came out as it did. The codes are public: add to them, never rename one. The manual is written from these comments. */
public enum Reason {
    // Forwarded
    /** No rule applies. */
    NO_RULE_MATCHED,
    /** Rules matched and none refused. The detail says if a body went through unjudged. */
    RULES_PASSED,
    /** A tool policy allows the tool. */
    TOOL_ALLOWED,
    /** A {@code bypass} ended the chain. */
    BYPASS,
    /** A {@code tls} rule relays the tunnel unread. */
    TLS_PASSTHROUGH,
    /** An {@code Allow} in {@code tcpRules} ended the chain. */
    TCP_ALLOWED,
    /** The server had the request, and a callout answered in place of its reply. */
    REPLY_REPLACED,
    /** The reply went on without a secret that it held. */
    SECRET_REDACTED,

    // Answered by the gateway
    /** A question to {@code toolgate.invalid}, as {@code doctor} sends. */
    CHECKUP,
    /** The gateway answered for an OAuth endpoint, with what the credential provider said. */
    OAUTH_ANSWERED,

    // Who is calling
    /** The gateway has not yet read its cluster. */
    NOT_READY,
    /** The address does not belong to exactly one Pod, or has changed owner since the connection opened. */
    UNKNOWN_CALLER,
    /** The Pod has the label {@code toolgate.dev/blocked=true}. */
    POD_BLOCKED,
    /** A policy that covers the caller and the host has never had a valid version. */
    INVALID_POLICY,
    /** A policy change closed a tunnel or stream that was open. */
    REVOKED,

    // May it reach the destination
    /** The address is loopback, link-local, cloud metadata or the like ({@code --allow-destination}). */
    GUARDED_ADDRESS,
    /** The destination is the gateway itself. */
    OWN_LISTENER,
    /** Only in {@code reach}: no TrafficPolicy restricts the caller's egress. */
    NO_TRAFFIC_POLICY,
    /** Only in {@code reach}: a TrafficPolicy rule allows the destination. */
    TRAFFIC_ALLOWED,
    /** A TrafficPolicy rule rejects the destination. */
    TRAFFIC_REJECTED,
    /** TrafficPolicies select the caller, and none of their rules matches. */
    NO_TRAFFIC_RULE,
    /** A DNS lookup of a name that no TrafficPolicy rule could allow. */
    LOOKUP_DENIED,

    // Can the gateway see the request
    /** A {@code tls} rule denies the host. */
    TLS_DENIED,
    /** A rule needs to see requests, and the tunnel carries something else. */
    NOT_INSPECTABLE,
    /** TLS names another host than the tunnel. */
    SNI_MISMATCH,
    /** {@code Host} names another host than the tunnel. */
    HOST_MISMATCH,
    /** The request is not well-formed HTTP. */
    BAD_REQUEST,
    /** The caller's handshake failed, most often because it does not trust the gateway's CA. */
    CALLER_TLS_FAILED,

    // What the rules say
    /** Servers would read the path in different ways. */
    AMBIGUOUS_PATH,
    /** A {@code block} action. */
    BLOCK,
    /** A {@code Deny} in {@code tcpRules}. */
    TCP_DENIED,
    /** A callout answered in place of the server. The detail has its reason. */
    CALLOUT_DENIED,
    /** A tool policy denies the tool. */
    TOOL_DENIED,
    /** A judged body is over {@code --max-body-size}, has a key of over 1,048,576 characters, or is too large to approve. */
    BODY_TOO_LARGE,
    /** The body is not one call that the gateway can read, or the request asks for an upgrade. */
    UNREADABLE_BODY,
    /** The call repeats or misspells a key, has too many keys to compare, or repeats an {@code Mcp-} header. */
    AMBIGUOUS_CALL,
    /** {@code Mcp-Method} or {@code Mcp-Name} disagrees with the body. */
    MCP_HEADER_MISMATCH,
    /** {@code MCP-Protocol-Version} is missing or unknown ({@code --assume-mcp-version}). */
    UNSUPPORTED_MCP_VERSION,
    /** A request to an OAuth rule is not HTTPS, is malformed, or names another grant. */
    OAUTH_REFUSED,

    // What the guards say
    /** A rule on arguments does not hold, or failed. */
    ARGUMENT_DENIED,
    /** A rule on the whole body does not hold, or failed. */
    BODY_DENIED,
    /** The resource is not on a guard's list. */
    RESOURCE_DENIED,
    /** The prompt is not on a guard's list. */
    PROMPT_DENIED,
    /** The request holds a secret. The detail has its kind, never its value. */
    SECRET_IN_REQUEST,
    /** The reply holds a secret. */
    SECRET_IN_REPLY,
    /** A rate limit is used up. */
    RATE_LIMITED,
    /** The tool is pinned, and was last listed with another definition. */
    TOOL_CHANGED,
    /** What observe mode and {@code explain} say of a call that would wait for a person. */
    APPROVAL_REQUIRED,
    /** Only in the audit event that announces an approval. */
    APPROVAL_PENDING,
    /** A person denied the call, or deleted its approval. */
    APPROVAL_DENIED,
    /** Nobody approved the call in time. */
    APPROVAL_TIMEOUT,
    /** An identical call took over the approval. */
    APPROVAL_SUPERSEDED,
    /** The Pod or the state folder has too many approvals open. */
    TOO_MANY_APPROVALS,
    /** The approval cannot be stored or spent, as when {@code run} or {@code stdio} has no {@code --state}. */
    APPROVAL_FAILED,
    /** A list showed a pinned tool with another definition. The detail has the new digest. */
    PIN_MISMATCH,
    /** A reply under a guard may hold a list that cannot be filtered. */
    UNFILTERABLE_REPLY,

    // Limits
    /** The request line (414) or the headers (431) are over {@code --max-header-size}. */
    HEAD_TOO_LARGE,
    /** The caller sent too slowly (408). */
    CALLER_TIMEOUT,
    /** The caller has too many open (429), or the gateway has no open files to spare (503). */
    TOO_MANY_CONNECTIONS,
    /** The caller has too many requests under way (429). */
    TOO_MANY_STREAMS,
    /** The caller (429) or the gateway (503) has no memory left for what must be held. */
    BODY_MEMORY_FULL,
    /** The caller has too many decisions waiting (429). */
    TOO_MANY_WAITING,

    // Failures
    /** The decision waited longer than {@code --decision-timeout} (504). The detail says for what. */
    DECISION_TIMEOUT,
    /** The store of rate limits, pins and marks cannot be used. */
    STATE_FAILED,
    /** The template of a header's value failed. */
    HEADER_FAILED,
    /** A callout failed. The detail says why, and whether on the reply. */
    CALLOUT_FAILED,
    /** A credential could not be had. The detail says why. */
    CREDENTIAL_FAILED,
    /** The name did not resolve. */
    DNS_FAILED,
    /** No connection to the server could be made. */
    CONNECT_FAILED,
    /** The server's certificate did not verify ({@code --upstream-ca}). */
    ORIGIN_CERTIFICATE,
    /** TLS with the server failed in another way, as when it wants a client certificate. */
    ORIGIN_TLS_FAILED,
    /** The server took too long to connect or to begin its reply. */
    ORIGIN_TIMEOUT,
    /** The server closed the connection, or sent a malformed reply. */
    ORIGIN_FAILED,
    /** The caller left before the reply. */
    CALLER_HUNG_UP,
    /** The gateway stopped before it ended. An open stream or tunnel gets a second line, as when it is revoked. */
    DRAIN_TIMEOUT,
    /** Envoy did not send what a rule needs, or broke the protocol. The detail names the setting. */
    ENVOY_FAILED,
    /** The gateway failed and refused the request. Standard error has the cause. */
    INTERNAL_ERROR;

    private final String code = name().toLowerCase(Locale.ROOT);

    /** The spelling in logs and metrics. */
    public String code() {
        return code;
    }
}

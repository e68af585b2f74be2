package dev.toolgate.policy.decision;

import java.util.Locale;

/** Why a decision came out as it did. The codes are public: add to them, never rename one. */
public enum Reason {
    // Forwarded
    NO_RULE_MATCHED,
    RULES_PASSED,
    TOOL_ALLOWED,
    BYPASS,
    TLS_PASSTHROUGH,
    TCP_ALLOWED,
    /** The origin had the request, and a callout answered in place of its reply. */
    REPLY_REPLACED,
    SECRET_REDACTED,

    // Answered
    CHECKUP,
    OAUTH_ANSWERED,

    // Who is calling
    NOT_READY,
    UNKNOWN_CALLER,
    POD_BLOCKED,
    INVALID_POLICY,
    /** A tunnel or stream that was open when the policy changed against it. */
    REVOKED,

    // May it reach the destination
    GUARDED_ADDRESS,
    OWN_LISTENER,
    NO_TRAFFIC_POLICY,
    TRAFFIC_ALLOWED,
    TRAFFIC_REJECTED,
    NO_TRAFFIC_RULE,
    LOOKUP_DENIED,

    // Can the gateway see the request
    TLS_DENIED,
    NOT_INSPECTABLE,
    SNI_MISMATCH,
    HOST_MISMATCH,
    BAD_REQUEST,
    CALLER_TLS_FAILED,

    // What the rules say
    AMBIGUOUS_PATH,
    BLOCK,
    TCP_DENIED,
    CALLOUT_DENIED,
    TOOL_DENIED,
    BODY_TOO_LARGE,
    UNREADABLE_BODY,
    AMBIGUOUS_CALL,
    MCP_HEADER_MISMATCH,
    UNSUPPORTED_MCP_VERSION,
    OAUTH_REFUSED,

    // What the guards say
    ARGUMENT_DENIED,
    BODY_DENIED,
    RESOURCE_DENIED,
    PROMPT_DENIED,
    SECRET_IN_REQUEST,
    SECRET_IN_REPLY,
    RATE_LIMITED,
    TOOL_CHANGED,
    /** What observe mode and a forecast say of a call that would wait for a person. */
    APPROVAL_REQUIRED,
    /** Only in the audit event that announces an approval. */
    APPROVAL_PENDING,
    APPROVAL_DENIED,
    APPROVAL_TIMEOUT,
    APPROVAL_SUPERSEDED,
    TOO_MANY_APPROVALS,
    APPROVAL_FAILED,
    /** A listing showed a pinned tool with another definition. */
    PIN_MISMATCH,
    UNFILTERABLE_REPLY,

    // Limits
    HEAD_TOO_LARGE,
    CALLER_TIMEOUT,
    TOO_MANY_CONNECTIONS,
    TOO_MANY_STREAMS,
    BODY_MEMORY_FULL,
    TOO_MANY_WAITING,

    // Failures
    DECISION_TIMEOUT,
    STATE_FAILED,
    HEADER_FAILED,
    CALLOUT_FAILED,
    CREDENTIAL_FAILED,
    DNS_FAILED,
    CONNECT_FAILED,
    ORIGIN_CERTIFICATE,
    ORIGIN_TLS_FAILED,
    ORIGIN_TIMEOUT,
    ORIGIN_FAILED,
    CALLER_HUNG_UP,
    DRAIN_TIMEOUT,
    /** Envoy did not send what a rule needs, or broke the protocol. */
    ENVOY_FAILED,
    INTERNAL_ERROR;

    private final String code = name().toLowerCase(Locale.ROOT);

    /** The spelling in logs and metrics. */
    public String code() {
        return code;
    }
}

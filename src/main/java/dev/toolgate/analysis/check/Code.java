package dev.toolgate.analysis.check;

import com.google.common.base.Ascii;

/** The kinds of finding. Their spellings are public: add to them, never rename one. */
enum Code {
    INVALID_MANIFEST(Level.ERROR, "A file or object cannot be loaded"),

    NO_POLICY(Level.WARNING, "There is no policy"),
    UNKNOWN_CODE(Level.WARNING, "toolgate.dev/ignore names a code that it cannot silence"),
    OBSERVE_MODE(Level.WARNING, "A policy only observes"),
    EMPTY_SELECTOR(Level.WARNING, "A rule grants something to every Pod"),
    NO_POD_SELECTED(Level.WARNING, "A selector matches none of the known Pods"),
    HIDDEN_TOOL_RULE(Level.WARNING, "An earlier tool rule decides first"),
    WILDCARD_TOOL_NAME(Level.WARNING, "A * in a tool name is not a wildcard"),
    OTHER_METHOD(Level.WARNING, "A tool rule is on a method other than tools/call"),
    DEFAULT_ALLOW(Level.WARNING, "A tool policy allows the tools that it does not name"),
    DENY_LIST(Level.WARNING, "A deny-list does not hold against a hostile caller"),
    VERSION_PASSTHROUGH(Level.WARNING, "A call with no known MCP version is not judged"),
    RULE_SKIPPED(Level.WARNING, "A bypass, TLS Passthrough or TCP Allow skips a tool policy, block or callout"),
    GLOBAL_OUTRANKED(Level.WARNING, "A namespaced bypass, TLS Passthrough or TCP Allow skips a global profile"),
    CREDENTIAL_WILDCARD(Level.WARNING, "A credential goes to a wildcard domain"),
    CREDENTIAL_PLAIN_HTTP(Level.WARNING, "A credential goes over plain HTTP"),
    MISSING_SECRET(Level.WARNING, "A credential's Secret cannot be read"),
    MISSING_CONFIG_MAP(Level.WARNING, "An input's ConfigMap cannot be read"),
    MISSING_SERVICE(Level.WARNING, "A service peer names no known Service"),
    PRIORITY_DIRECTION(Level.WARNING, "The result of two TrafficPolicies depends on the direction of priority"),
    PRIORITY_TIE(Level.WARNING, "A global reject and a namespaced allow have the same priority"),
    GUARD_RESTRICTS_NOTHING(Level.WARNING, "A guard has nothing to restrict or hide"),
    PIN_NOT_ALLOWED(Level.WARNING, "A pin is on a tool that no profile allows"),

    MARK_OPENS(Level.WARNING, "A mark grants something, or lifts a restriction"),
    UNKNOWN_MARK(Level.WARNING, "A selector asks for a mark that no guard leaves"),
    APPROVAL_NOT_ALLOWED(Level.WARNING, "An approval is on a tool that no profile allows"),
    TOOL_NOT_ALLOWED(Level.WARNING, "A guard names a tool that no profile allows"),
    HOST_NEAR_MISS(Level.WARNING, "A guard's host is a near miss of one that the profiles name"),
    SELECTOR_NEAR_MISS(Level.WARNING, "A namespace or label is a near miss of one that is used elsewhere"),

    OPEN_ROUTE(Level.NOTE, "A tool policy leaves another way to its host open"),
    NO_PATHS(Level.NOTE, "A tool policy with no paths also denies OAuth form posts"),
    CALLOUT_FAILS_OPEN(Level.NOTE, "A call goes on when its callout fails"),
    CALLOUT_HOLDS_REPLY(Level.NOTE, "A callout on a reply's body fails on an event stream that stays open"),
    OTHER_HOSTS_OPEN(Level.NOTE, "No TrafficPolicy closes the hosts that a tool policy does not name");

    final Level level;
    final String summary;

    Code(Level level, String summary) {
        this.level = level;
        this.summary = summary;
    }

    boolean canBeSilenced() {
        return level != Level.ERROR && this != UNKNOWN_CODE && this != NO_POLICY;
    }

    @Override
    public String toString() {
        return Ascii.toLowerCase(name()).replace('_', '-');
    }
}

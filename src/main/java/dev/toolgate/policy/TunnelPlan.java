package dev.toolgate.policy;

import dev.toolgate.policy.decision.Decision;

/** What to do with the bytes of a tunnel. */
public sealed interface TunnelPlan {
    /** Terminate TLS and judge each request. */
    record Inspect() implements TunnelPlan {}

    /** Pass the bytes on untouched. */
    record Relay(Decision decision) implements TunnelPlan {}

    record Close(Decision decision) implements TunnelPlan {}
}

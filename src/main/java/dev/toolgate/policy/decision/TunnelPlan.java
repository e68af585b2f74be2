package dev.toolgate.policy.decision;

/** What to do with a tunnel: relay or close it as a {@link Verdict} says, or look inside. */
public sealed interface TunnelPlan permits TunnelPlan.Inspect, Verdict {
    TunnelPlan INSPECT = new Inspect();

    /** Terminate TLS and judge each request. */
    record Inspect() implements TunnelPlan {}
}

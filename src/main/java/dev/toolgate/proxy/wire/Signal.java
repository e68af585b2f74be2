package dev.toolgate.proxy.wire;

/** News that the gateway sends down the pipeline of every caller's connection. */
public enum Signal {
    POLICY_CHANGED,
    /** Finish what is under way, then close. */
    DRAIN,
    /** The time for that is over. */
    CUT
}

package dev.toolgate.policy.decision;

/** What guards need done with a reply. */
public enum ReplyMode {
    NONE,
    /** Its lists are read for their pins, and nothing in it changes. */
    WATCH,
    FILTER
}

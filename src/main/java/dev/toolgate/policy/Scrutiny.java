package dev.toolgate.policy;

/** What guards need done with a reply. */
public enum Scrutiny {
    NONE,
    /** Its lists are read for their pins, and nothing in it changes. */
    WATCH,
    FILTER
}

package dev.toolgate.policy.match;

/** How closely a request fits a rule. The more an action grants, the closer the fit it needs. */
public enum MatchStrength {
    NONE,
    /** Only if letter case or a final slash is ignored: enough for a tool policy. */
    LOOSE,
    /** By its canonical path: also enough for a block and for header changes. */
    CANONICAL,
    /** As it was sent: also enough for a bypass. */
    AS_SENT;

    public boolean atLeast(MatchStrength other) {
        return compareTo(other) >= 0;
    }

    public MatchStrength or(MatchStrength other) {
        return atLeast(other) ? this : other;
    }
}

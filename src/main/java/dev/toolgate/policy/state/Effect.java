package dev.toolgate.policy.state;

/** A change of state that a verdict asks for. */
public sealed interface Effect {
    StateKey key();

    /** Counts one call against a limit. */
    record Spend(StateKey.RateLimit key) implements Effect {}

    /** Notes what a list, fetched by the caller {@code seenBy}, showed of a pinned tool. */
    record MarkPin(StateKey.Pin key, boolean changed, String seenBy) implements Effect {}
}

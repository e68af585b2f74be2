package dev.toolgate.policy.state;

import java.time.Duration;
import java.util.Map;
import java.util.Set;

/**
 * What the store said about some keys. A key that it leaves out has room, or is unchanged.
 *
 * @param full the limits that are used up, each with the time until it has room again
 */
public record StateView(boolean available, Map<StateKey.RateLimit, Duration> full, Set<StateKey.Pin> changed) {
    public static final StateView EMPTY = new StateView(true, Map.of(), Set.of());
    public static final StateView UNAVAILABLE = new StateView(false, Map.of(), Set.of());
}

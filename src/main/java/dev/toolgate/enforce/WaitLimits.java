package dev.toolgate.enforce;

import java.time.Duration;

/**
 * The bounds on decisions that wait.
 *
 * @param perCaller how many may wait at once for one address
 * @param forBody how long one may wait for a request's body
 * @param forOthers how long one may wait for any other one thing
 */
public record WaitLimits(int perCaller, Duration forBody, Duration forOthers) {}

package dev.toolgate.source;

/**
 * Counts that show whether the policy in force matches the policy as written.
 *
 * @param inForce policies being enforced, stale ones included
 * @param stale policies and Pods that stay at their last good version, because the newest is invalid
 * @param invalid objects that have had no good version
 * @param invalidFiles files that cannot be read or parsed
 * @param observing policies in force whose denials are only logged
 */
public record PolicyHealth(int inForce, int stale, int invalid, int invalidFiles, int pods, int observing) {}

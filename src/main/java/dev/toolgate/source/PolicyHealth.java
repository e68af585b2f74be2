package dev.toolgate.source;

/**
 * How far the policy in force is the policy as written.
 *
 * @param inForce policies being enforced, stale ones included
 * @param stale policies and Pods whose last good version stands in for a broken one
 * @param invalid objects that have had no good version
 * @param invalidFiles files that cannot be read or parsed
 * @param observing policies in force whose denials are only logged
 */
public record PolicyHealth(int inForce, int stale, int invalid, int invalidFiles, int pods, int observing) {}

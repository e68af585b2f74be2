/** Which destinations a caller may reach: blocked addresses and TrafficPolicies. */
@NullMarked
package dev.toolgate.policy.egress;

import org.jspecify.annotations.NullMarked;

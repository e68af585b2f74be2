/** The {@code match} of a rule or a guard, applied to a request. */
@NullMarked
package dev.toolgate.policy.match;

import org.jspecify.annotations.NullMarked;

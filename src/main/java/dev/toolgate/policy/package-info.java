/** The engine: {@link dev.toolgate.policy.Engine} judges a message by a caller's policy. It does no I/O and keeps no state. */
@NullMarked
package dev.toolgate.policy;

import org.jspecify.annotations.NullMarked;

/** What the engine answers, as plain values: verdicts, their reasons and effects, and the record of each. */
@NullMarked
package dev.toolgate.policy.decision;

import org.jspecify.annotations.NullMarked;

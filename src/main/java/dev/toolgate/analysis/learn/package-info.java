/** Writes the policy that allows what a decision log shows, and nothing else. */
@NullMarked
package dev.toolgate.analysis.learn;

import org.jspecify.annotations.NullMarked;

/** {@code toolgate check}: finds the mistakes in a policy that loads. */
@NullMarked
package dev.toolgate.analysis.check;

import org.jspecify.annotations.NullMarked;

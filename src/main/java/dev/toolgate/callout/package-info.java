/** The providers of {@code httpCallout}: how the operator names them, and the protocol that they speak. */
@NullMarked
package dev.toolgate.callout;

import org.jspecify.annotations.NullMarked;

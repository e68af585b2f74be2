/** Immutable indexes of the objects in force, by id, address and label. */
@NullMarked
package dev.toolgate.policy.index;

import org.jspecify.annotations.NullMarked;

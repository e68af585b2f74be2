/** Compiles manifests into an immutable snapshot, and decides. It does no I/O. */
@NullMarked
package dev.toolgate.policy;

import org.jspecify.annotations.NullMarked;

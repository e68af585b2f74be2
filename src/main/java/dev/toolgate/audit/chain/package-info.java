/** Makes the decision log show tampering: a hash chain through its lines, signed checkpoints, and their verification. */
@NullMarked
package dev.toolgate.audit.chain;

import org.jspecify.annotations.NullMarked;

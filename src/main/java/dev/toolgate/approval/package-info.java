/** Calls that wait for a person: where they are kept, and how a gateway learns of the answer. */
@NullMarked
package dev.toolgate.approval;

import org.jspecify.annotations.NullMarked;

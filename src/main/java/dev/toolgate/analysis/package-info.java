/** Puts the gateway's questions to the engine with no traffic, for a call that is described or was recorded. */
@NullMarked
package dev.toolgate.analysis;

import org.jspecify.annotations.NullMarked;

/** Asks the engine, waits for what it needs, and commits and records each verdict. It knows no transport. */
@NullMarked
package dev.toolgate.enforce;

import org.jspecify.annotations.NullMarked;

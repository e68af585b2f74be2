/** Flags and wiring. Every command exits 0 for success, 1 for a finding or a denial, and 2 for bad usage or input. */
@NullMarked
package dev.toolgate.cli;

import org.jspecify.annotations.NullMarked;

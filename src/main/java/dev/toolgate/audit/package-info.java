/** The record of what the gateway decided. */
@NullMarked
package dev.toolgate.audit;

import org.jspecify.annotations.NullMarked;

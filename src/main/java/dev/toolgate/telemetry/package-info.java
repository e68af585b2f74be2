/** Decisions as OpenTelemetry spans and log records. Nothing here is loaded unless a variable turns it on. */
@NullMarked
package dev.toolgate.telemetry;

import org.jspecify.annotations.NullMarked;

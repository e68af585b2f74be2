/** The front for an Envoy that asks over {@code ext_proc}. Envoy carries the traffic, and this judges it. */
@NullMarked
package dev.toolgate.extproc;

import org.jspecify.annotations.NullMarked;

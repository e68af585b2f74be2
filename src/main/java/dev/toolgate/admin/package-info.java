/** The operator's view of a running gateway: health probes and metrics. */
@NullMarked
package dev.toolgate.admin;

import org.jspecify.annotations.NullMarked;

/** Shows how a decision comes about. It does no I/O. */
@NullMarked
package dev.toolgate.analysis.explain;

import org.jspecify.annotations.NullMarked;

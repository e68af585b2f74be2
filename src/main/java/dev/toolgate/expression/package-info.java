/**
 * CEL and Go templates, compiled when a policy loads and evaluated against {@link dev.toolgate.expression.Facts}.
 * {@code Variables} is the one table of what both languages can read.
 */
@NullMarked
package dev.toolgate.expression;

import org.jspecify.annotations.NullMarked;

/** Answers the lookups of captured callers. */
@NullMarked
package dev.toolgate.proxy.dns;

import org.jspecify.annotations.NullMarked;

/** A DNS client that tells "no such name" from a failure, and the system's settings for it. */
@NullMarked
package dev.toolgate.dns;

import org.jspecify.annotations.NullMarked;

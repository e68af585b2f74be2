/** What the process needs from its operating system: locks, native libraries and file descriptors. */
@NullMarked
package dev.toolgate.os;

import org.jspecify.annotations.NullMarked;

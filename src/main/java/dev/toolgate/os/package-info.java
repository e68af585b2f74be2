/** What the process needs from its operating system: locks, signals, native libraries, ports and file descriptors. */
@NullMarked
package dev.toolgate.os;

import org.jspecify.annotations.NullMarked;

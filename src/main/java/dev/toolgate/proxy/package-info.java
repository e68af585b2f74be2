/** Listeners, tunnels and the one path that every HTTP exchange takes. A connection lives on one event loop. */
@NullMarked
package dev.toolgate.proxy;

import org.jspecify.annotations.NullMarked;

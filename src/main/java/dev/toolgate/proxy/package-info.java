/** The running gateway: its event loops and listeners. */
@NullMarked
package dev.toolgate.proxy;

import org.jspecify.annotations.NullMarked;

/** For the commands that call a server themselves: its URL, the proxy on the way, and listing its tools. */
@NullMarked
package dev.toolgate.client;

import org.jspecify.annotations.NullMarked;

/** CONNECT and captured connections, from their first bytes to a relay, an inspection or a close. */
@NullMarked
package dev.toolgate.proxy.tunnel;

import org.jspecify.annotations.NullMarked;

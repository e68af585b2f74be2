/** Getting to an origin: names to addresses, connections, TLS, a company proxy, and the pool. */
@NullMarked
package dev.toolgate.proxy.origin;

import org.jspecify.annotations.NullMarked;

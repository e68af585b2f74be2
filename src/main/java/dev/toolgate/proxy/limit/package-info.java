/** Each caller's share of connections, requests and memory. */
@NullMarked
package dev.toolgate.proxy.limit;

import org.jspecify.annotations.NullMarked;

/** Hosts, addresses and headers as plain values. Nothing here opens a socket or asks DNS. */
@NullMarked
package dev.toolgate.net;

import org.jspecify.annotations.NullMarked;

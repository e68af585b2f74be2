/** HTTP/1.1 and HTTP/2 on a socket, each presented as the same {@code HttpStream}. */
@NullMarked
package dev.toolgate.proxy.wire;

import org.jspecify.annotations.NullMarked;

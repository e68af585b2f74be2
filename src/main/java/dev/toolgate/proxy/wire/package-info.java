/** HTTP/1.1 and HTTP/2 on a socket, each presented as the same {@link HttpStream}. It knows nothing of rules. */
@NullMarked
package dev.toolgate.proxy.wire;

import org.jspecify.annotations.NullMarked;

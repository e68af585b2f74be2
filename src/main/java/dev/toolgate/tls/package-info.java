/** The gateway's certificate authority, the certificates it signs, and trust in origins. */
@NullMarked
package dev.toolgate.tls;

import org.jspecify.annotations.NullMarked;

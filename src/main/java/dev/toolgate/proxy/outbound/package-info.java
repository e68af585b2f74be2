/** The gateway's own HTTP requests, such as audit webhooks. */
@NullMarked
package dev.toolgate.proxy.outbound;

import org.jspecify.annotations.NullMarked;

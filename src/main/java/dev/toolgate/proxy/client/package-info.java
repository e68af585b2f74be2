/** A sandbox's connection, what its event loop works with, and the relay of its bytes. */
@NullMarked
package dev.toolgate.proxy.client;

import org.jspecify.annotations.NullMarked;

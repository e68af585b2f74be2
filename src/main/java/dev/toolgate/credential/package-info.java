/** Fetches and caches what the credential provider hands out. */
@NullMarked
package dev.toolgate.credential;

import org.jspecify.annotations.NullMarked;

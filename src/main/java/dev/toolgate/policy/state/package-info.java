/** What guards remember between calls, as values. The engine reads them and asks for changes; it stores nothing. */
@NullMarked
package dev.toolgate.policy.state;

import org.jspecify.annotations.NullMarked;

/** The read-only console on the admin listener: what it remembers of decisions, and the routes that show it. */
@NullMarked
package dev.toolgate.admin.console;

import org.jspecify.annotations.NullMarked;

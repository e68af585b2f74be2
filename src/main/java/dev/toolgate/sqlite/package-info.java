/** The one way in which the stores use SQLite. */
@NullMarked
package dev.toolgate.sqlite;

import org.jspecify.annotations.NullMarked;

/** {@code toolgate run}: one command under bubblewrap, whose only way out is a gateway in this process. */
@NullMarked
package dev.toolgate.sandbox.run;

import org.jspecify.annotations.NullMarked;

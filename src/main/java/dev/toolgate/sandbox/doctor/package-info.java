/** {@code toolgate doctor}: finds out, from inside a sandbox, whether its traffic has a way round the gateway. */
@NullMarked
package dev.toolgate.sandbox.doctor;

import org.jspecify.annotations.NullMarked;

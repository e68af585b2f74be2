/** Prints the rules, enforced outside a sandbox, that leave it no way out but the gateway. */
@NullMarked
package dev.toolgate.sandbox.lockdown;

import org.jspecify.annotations.NullMarked;

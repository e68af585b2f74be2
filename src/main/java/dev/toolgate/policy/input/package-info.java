/** What a verdict is made from: the request, its destination, the caller, and the operator's options. */
@NullMarked
package dev.toolgate.policy.input;

import org.jspecify.annotations.NullMarked;

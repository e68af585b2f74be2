/** Which credentials a request gets, and in which headers. */
@NullMarked
package dev.toolgate.policy.credential;

import org.jspecify.annotations.NullMarked;

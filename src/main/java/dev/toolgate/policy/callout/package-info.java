/** What a callout's provider is asked, what it answers, and the headers that result. */
@NullMarked
package dev.toolgate.policy.callout;

import org.jspecify.annotations.NullMarked;

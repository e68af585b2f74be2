/** Where rate limits and pins are kept between calls, and across restarts. */
@NullMarked
package dev.toolgate.state;

import org.jspecify.annotations.NullMarked;

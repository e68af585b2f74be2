/** Takes the policy from an API server, and writes back whether it is in force. The only user of fabric8. */
@NullMarked
package dev.toolgate.source.kubernetes;

import org.jspecify.annotations.NullMarked;

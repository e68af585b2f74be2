/** SecurityProfiles, compiled: the chain of rules and their tool policies. */
@NullMarked
package dev.toolgate.policy.profile;

import org.jspecify.annotations.NullMarked;

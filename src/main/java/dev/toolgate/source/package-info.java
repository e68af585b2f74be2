/** Follows the manifests as they change, keeps each object's last good version, and publishes snapshots. */
@NullMarked
package dev.toolgate.source;

import org.jspecify.annotations.NullMarked;

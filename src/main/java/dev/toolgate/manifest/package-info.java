/** The objects of a policy as immutable records. {@code manifest.read} builds them from YAML and JSON. */
@NullMarked
package dev.toolgate.manifest;

import org.jspecify.annotations.NullMarked;

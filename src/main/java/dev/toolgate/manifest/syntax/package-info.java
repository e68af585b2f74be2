/** YAML and JSON as one tree that knows its lines, and typed access to it that collects every error. */
@NullMarked
package dev.toolgate.manifest.syntax;

import org.jspecify.annotations.NullMarked;

/** Turns YAML and JSON documents into typed records, with a file and a line for each error. It does no I/O. */
@NullMarked
package dev.toolgate.manifest;

import org.jspecify.annotations.NullMarked;

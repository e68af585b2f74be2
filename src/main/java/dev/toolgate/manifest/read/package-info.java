/** Turns documents into the records of {@code manifest}, with one reader for each part of the format. */
@NullMarked
package dev.toolgate.manifest.read;

import org.jspecify.annotations.NullMarked;

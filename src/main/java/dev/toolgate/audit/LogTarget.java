package dev.toolgate.audit;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Which log a journal belongs to.
 *
 * @param file null for standard output
 * @param maxBytes the most that its files take together
 */
record LogTarget(@Nullable Path file, long maxBytes) {
    static final LogTarget STREAM = new LogTarget(null, 0);
}

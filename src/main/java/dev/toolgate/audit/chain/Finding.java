package dev.toolgate.audit.chain;

import java.nio.file.Path;
import java.util.List;

/**
 * What verification found of one log.
 *
 * @param file the log, or the file of the first fault
 * @param line of the fault, from 1; else 0
 * @param notes what else is true of it, and is not tampering
 */
public record Finding(Status status, Path file, long line, String message, List<String> notes) {
    public enum Status {
        WHOLE,
        UNSIGNED,
        TAMPERED,
        /** Its lines are elsewhere. */
        SKIPPED
    }
}

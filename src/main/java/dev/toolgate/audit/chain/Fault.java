package dev.toolgate.audit.chain;

import java.nio.file.Path;
import java.util.List;

/** The first place where a log is not as it was signed. */
final class Fault extends Exception {
    private static final long serialVersionUID = 1;

    private final transient Finding finding;

    Fault(Path file, long line, String message) {
        super(message, null, false, false);
        finding = new Finding(Finding.Status.TAMPERED, file, line, message, List.of());
    }

    Finding finding() {
        return finding;
    }
}

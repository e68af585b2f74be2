package dev.toolgate.sandbox.run;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Adds {@code /run/toolgate}. Only root could make that mount point, so the sandbox gets a {@code /run} of its own. */
final class RunFolder {
    static final Path RUN = Path.of("/run");
    private static final Path OURS = RUN.resolve("toolgate");

    private RunFolder() {}

    /** Arguments for bubblewrap, to follow the mount of the root. */
    static List<String> arguments(Path source, Access access) {
        List<String> arguments = new ArrayList<>(List.of("--tmpfs", RUN.toString()));
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(RUN, entry -> !entry.equals(OURS))) {
            for (Path entry : entries) {
                if (Files.isSymbolicLink(entry)) {
                    Collections.addAll(
                            arguments,
                            "--symlink",
                            Files.readSymbolicLink(entry).toString(),
                            entry.toString());
                } else {
                    Collections.addAll(
                            arguments,
                            access.mayWrite(entry) ? "--bind-try" : "--ro-bind-try",
                            entry.toString(),
                            entry.toString());
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Collections.addAll(arguments, "--ro-bind", source.toString(), OURS.toString());
        if (!access.mayWrite(RUN)) {
            Collections.addAll(arguments, "--remount-ro", RUN.toString());
        }
        return arguments;
    }
}

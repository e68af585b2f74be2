package dev.toolgate.audit.chain;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The names of a log's files. */
public final class LogFiles {
    /** Held around each lock on one of them, as a file lock keeps out other processes but not other threads. */
    public static final Object LOCK = new Object();

    /** The current file, and {@code .1} to {@code .3}. */
    public static final int COUNT = 4;

    static final String LOG = ".jsonl";
    static final String CHECKPOINTS = ".checkpoints";

    /** What Toolgate or logrotate adds to the name of a file that it rotates: its age, or a date. */
    private static final Pattern ROTATED = Pattern.compile("(?:\\.(\\d{1,6})|[-.]\\d[-\\d]{6,})(?:\\.gz)?$");

    private LogFiles() {}

    public static Path aged(Path log, int age) {
        return age == 0 ? log : log.resolveSibling(name(log) + "." + age);
    }

    /** Where the two oldest files are merged. */
    public static Path draft(Path log) {
        return log.resolveSibling("." + name(aged(log, COUNT - 1)) + ".tmp");
    }

    /** Its name does not start with the log's, so that a pattern for the log's files matches only decisions. */
    static Path checkpoints(Path log) {
        String name = name(log);
        return log.resolveSibling(
                (name.endsWith(LOG) ? name.substring(0, name.length() - LOG.length()) : name) + CHECKPOINTS);
    }

    /** The name of the log that a file may have been rotated out of. */
    static String unrotated(String name) {
        return ROTATED.matcher(name).replaceFirst("");
    }

    /** The files that have been rotated out of a log, oldest first as far as their names tell. */
    static List<Path> rotated(Path log) throws IOException {
        return rotated(log, list(folder(log)));
    }

    static List<Path> rotated(Path log, List<Path> folder) {
        String name = name(log);
        return folder.stream()
                .filter(file -> name(file).startsWith(name)
                        && ROTATED.matcher(name(file).substring(name.length())).matches())
                .map(file -> log.resolveSibling(name(file)))
                .sorted(Comparator.comparingInt(LogFiles::age).reversed().thenComparing(LogFiles::name))
                .toList();
    }

    /** Of a rotated file. One with a date for a number counts as older than all that have one. */
    static int age(Path rotated) {
        Matcher suffix = ROTATED.matcher(name(rotated));
        return suffix.find() && suffix.group(1) != null ? Integer.parseInt(suffix.group(1)) : Integer.MAX_VALUE;
    }

    static List<Path> list(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.sorted().toList();
        }
    }

    static long size(Path log, List<Path> rotated) {
        return log.toFile().length()
                + rotated.stream().mapToLong(file -> file.toFile().length()).sum();
    }

    static String name(Path file) {
        return String.valueOf(file.getFileName());
    }

    static Path folder(Path file) {
        return requireNonNull(file.toAbsolutePath().getParent());
    }

    public static FileChannel openOwnerOnly(Path file, Set<StandardOpenOption> options) throws IOException {
        return file.getFileSystem().supportedFileAttributeViews().contains("posix")
                ? FileChannel.open(
                        file,
                        options,
                        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))
                : FileChannel.open(file, options);
    }

    /** Gives a file that content, on disk, or leaves it as it was. */
    static void replace(Path file, byte[] content) throws IOException {
        Path draft = file.resolveSibling("." + name(file) + ".tmp");
        try {
            try (FileChannel channel = openOwnerOnly(
                    draft,
                    Set.of(
                            StandardOpenOption.CREATE,
                            StandardOpenOption.WRITE,
                            StandardOpenOption.TRUNCATE_EXISTING))) {
                Channels.newOutputStream(channel).write(content);
                channel.force(false);
            }
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }
}

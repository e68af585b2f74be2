package dev.toolgate.audit;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A log file and its predecessors, {@code .1} to {@code .3}, which together stay within one size. The file is opened
 * for each batch, so the log carries on when someone moves or empties it.
 */
final class RotatingFile implements LineSink {
    private static final Logger LOG = LoggerFactory.getLogger(RotatingFile.class);
    static final int FILES = 4;
    private static final int MAX_LINE = 16 << 10;

    private final Path file;
    private final long maxTotalBytes;
    private final long maxFileBytes;

    RotatingFile(Path path, long maxTotalBytes) throws IOException {
        if (maxTotalBytes < FILES * MAX_LINE) {
            throw new IllegalArgumentException(
                    "the decision log needs a size of at least " + FILES * MAX_LINE + " bytes");
        }
        if (Files.exists(path) && !Files.isRegularFile(path)) {
            throw new IOException(path + " is not a regular file, so the decision log cannot rotate it");
        }
        this.file = Files.exists(path) ? path.toRealPath() : path.toAbsolutePath();
        this.maxTotalBytes = maxTotalBytes;
        this.maxFileBytes = maxTotalBytes / FILES;
        Files.createDirectories(requireNonNull(file.getParent()));
        try (FileChannel channel = open()) {
            mend(channel);
        }
        if (Files.size(file) > maxFileBytes) {
            rotate();
        }
        prune();
    }

    @Override
    public void write(ByteBuffer lines) throws IOException {
        while (lines.hasRemaining()) {
            if (!appendWhatFits(lines)) {
                rotate();
                prune();
            }
        }
    }

    private boolean appendWhatFits(ByteBuffer lines) throws IOException {
        try (FileChannel channel = open()) {
            long size = channel.size();
            int room = (int) Math.min(lines.remaining(), Math.max(0, maxFileBytes - size));
            int length = wholeLines(lines.slice(lines.position(), room));
            if (length == 0 && size == 0) {
                throw new IOException("a line is longer than the " + maxFileBytes + " bytes that one file may hold");
            }
            ByteBuffer fitting = lines.slice(lines.position(), length);
            try {
                while (fitting.hasRemaining()) {
                    channel.write(fitting, size + fitting.position());
                }
            } catch (IOException e) {
                // A full disk takes part of a line, which would spoil the next one too.
                channel.truncate(size);
                throw e;
            }
            lines.position(lines.position() + length);
            return length > 0;
        }
    }

    /** Drops the half record that a crash left. Text of any other kind is kept, and given its line end. */
    private void mend(FileChannel channel) throws IOException {
        long start = Math.max(0, channel.size() - MAX_LINE);
        ByteBuffer tail =
                ByteBuffer.wrap(Channels.newInputStream(channel.position(start)).readAllBytes());
        int whole = wholeLines(tail);
        if (whole == tail.limit()) {
            return;
        }
        if (tail.get(whole) == '{') {
            LOG.warn("Dropped an unfinished record of {} bytes from the end of {}", tail.limit() - whole, file);
            channel.truncate(start + whole);
        } else {
            channel.write(ByteBuffer.wrap(new byte[] {'\n'}));
        }
    }

    private void rotate() throws IOException {
        for (int age = FILES - 1; age > 0; age--) {
            if (Files.exists(aged(age - 1))) {
                Files.move(aged(age - 1), aged(age), StandardCopyOption.REPLACE_EXISTING);
            }
        }
        open().close();
    }

    /** Files written under a larger limit may leave the current one no room. */
    private void prune() throws IOException {
        long total = maxFileBytes;
        for (int age = 1; age < FILES; age++) {
            total += aged(age).toFile().length();
            if (total > maxTotalBytes && Files.deleteIfExists(aged(age))) {
                LOG.warn("Removed {} to keep the decision log within {} bytes", aged(age), maxTotalBytes);
            }
        }
    }

    private Path aged(int age) {
        return aged(file, age);
    }

    static Path aged(Path file, int age) {
        return age == 0 ? file : file.resolveSibling(file.getFileName() + "." + age);
    }

    private FileChannel open() throws IOException {
        Set<StandardOpenOption> options = Set.of(CREATE, READ, WRITE);
        return file.getFileSystem().supportedFileAttributeViews().contains("posix")
                ? FileChannel.open(
                        file,
                        options,
                        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))
                : FileChannel.open(file, options);
    }

    /** The length of the text up to and including its last line end. */
    private static int wholeLines(ByteBuffer text) {
        int length = text.limit();
        while (length > 0 && text.get(length - 1) != '\n') {
            length--;
        }
        return length;
    }
}

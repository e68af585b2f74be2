package dev.toolgate.audit.chain;

import static java.util.Objects.requireNonNullElse;

import com.google.common.io.Closer;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A log's files and checkpoints as they were at one moment, however a gateway writes and rotates them afterwards. */
final class OpenLog implements Closeable {
    /** @param isOwn whether it has a name that Toolgate's rotation gives */
    record Part(Path path, FileChannel channel, long size, boolean isOwn) {
        LogFile read() throws IOException {
            return new LogFile(path, channel, size);
        }
    }

    final Path path;
    private final Closer channels = Closer.create();
    private final List<Part> parts = new ArrayList<>();
    private List<String> checkpoints = List.of();

    private OpenLog(Path path) {
        this.path = path;
    }

    static OpenLog of(Path path) throws IOException {
        while (true) {
            OpenLog log = new OpenLog(path);
            boolean isOpen = false;
            try {
                isOpen = log.open();
                if (isOpen) {
                    return log;
                }
            } finally {
                if (!isOpen) {
                    log.close();
                }
            }
        }
    }

    /** False if it was rotated meanwhile. */
    private boolean open() throws IOException {
        synchronized (LogFiles.LOCK) {
            Object before = identity();
            FileChannel current = before == null ? null : channels.register(FileChannel.open(path));
            try (FileLock lock = current == null ? null : current.lock(0, Long.MAX_VALUE, true)) {
                for (Path file : LogFiles.rotated(path)) {
                    FileChannel channel = channels.register(FileChannel.open(file));
                    parts.add(new Part(
                            file,
                            channel,
                            channel.size(),
                            LogFiles.age(file) < LogFiles.COUNT
                                    && !LogFiles.name(file).endsWith(".gz")));
                }
                if (current != null) {
                    parts.add(new Part(path, current, current.size(), true));
                }
                checkpoints = Checkpoints.linesOf(LogFiles.checkpoints(path));
                if (!Objects.equals(before, identity())) {
                    return false;
                }
            }
        }
        orderDatedFiles();
        return true;
    }

    private @Nullable Object identity() throws IOException {
        try {
            return requireNonNullElse(
                    Files.readAttributes(path, BasicFileAttributes.class).fileKey(), path);
        } catch (NoSuchFileException e) {
            return null;
        }
    }

    /** Names do not tell how files with a date lie among those with a number. */
    private void orderDatedFiles() throws IOException {
        if (parts.stream().anyMatch(part -> !part.isOwn() && LogFiles.age(part.path()) == Integer.MAX_VALUE)) {
            Map<Part, Long> starts = new HashMap<>();
            for (Part part : parts) {
                LogFile file = part.read();
                ChainFields first = file.nextLine() ? file.fields() : null;
                starts.put(part, part.path().equals(path) ? Long.MAX_VALUE : first == null ? 0 : first.seq());
            }
            parts.sort(Comparator.comparing(starts::get));
        }
    }

    /** Oldest first. */
    List<Part> parts() {
        return parts;
    }

    List<String> checkpoints() {
        return checkpoints;
    }

    /** The fields of the first line that has them. */
    @Nullable
    ChainFields firstSigned() throws IOException {
        for (Part part : parts) {
            for (LogFile file = part.read(); file.nextLine(); ) {
                if (file.fields() != null) {
                    return file.fields();
                }
            }
        }
        return null;
    }

    @Override
    public void close() throws IOException {
        synchronized (LogFiles.LOCK) {
            channels.close();
        }
    }
}

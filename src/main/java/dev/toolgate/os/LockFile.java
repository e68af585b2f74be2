package dev.toolgate.os;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A lock between processes, on an empty file. It ends with its process, so it is never stale. */
public final class LockFile implements Closeable {
    private static final Duration RETRY = Duration.ofMillis(10);
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    /** Closing any channel to a file drops the whole process's lock on it, so these are never opened twice. */
    private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

    private final Path path;
    private final FileChannel channel;

    private LockFile(Path path, FileChannel channel) {
        this.path = path;
        this.channel = channel;
    }

    /** Waits for the lock, and creates its folder if need be. */
    public static LockFile acquire(Path file) throws IOException {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (System.nanoTime() - deadline < 0) {
            LockFile lock = tryAcquire(file);
            if (lock != null) {
                return lock;
            }
            Uninterruptibles.sleepUninterruptibly(RETRY);
        }
        throw new IOException("another process has held " + file + " for " + PATIENCE.toSeconds() + " seconds");
    }

    /** Null if someone has it. */
    public static @Nullable LockFile tryAcquire(Path file) throws IOException {
        Path folder = requireNonNull(file.toAbsolutePath().getParent());
        Path path = (Files.isDirectory(folder) ? folder : Files.createDirectories(folder))
                .toRealPath()
                .resolve(file.getFileName());
        if (!HELD.add(path)) {
            return null;
        }
        FileChannel channel = null;
        LockFile lock = null;
        try {
            channel = FileChannel.open(
                    path,
                    Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE),
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            lock = channel.tryLock() == null ? null : new LockFile(path, channel);
            return lock;
        } finally {
            if (lock == null) {
                release(path, channel);
            }
        }
    }

    private static void release(Path path, @Nullable FileChannel channel) throws IOException {
        try {
            if (channel != null) {
                channel.close();
            }
        } finally {
            HELD.remove(path);
        }
    }

    @Override
    public void close() throws IOException {
        release(path, channel);
    }
}

package dev.toolgate.audit;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import dev.toolgate.audit.chain.LogFiles;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UTFDataFormatException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The file of a {@link Journal}, which this process has locked. The lock ends with the process, so a journal that can be
 * locked has no owner. The header is "toolgate", the format's version, and the size and name of the log.
 */
final class JournalFile implements Closeable {
    static final String GLOB = "*.journal";
    static final int HEADER = 8192;

    private static final Logger LOG = LoggerFactory.getLogger(JournalFile.class);
    private static final long MAGIC = 0x746f6f6c67617465L;
    private static final int FORMAT_VERSION = 1;

    /** Closing any channel to a file drops the whole process's lock on it, so these are never opened twice. */
    private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

    final Path path;
    private final FileChannel channel;

    private JournalFile(Path path, FileChannel channel) {
        this.path = path;
        this.channel = channel;
    }

    /** The folder is a real path. A log inside it is named relative to it, so that the folder can move. */
    static JournalFile create(Path folder, LogTarget target) throws IOException {
        Path log = target.file();
        ByteArrayDataOutput header = ByteStreams.newDataOutput();
        header.writeLong(MAGIC);
        header.writeInt(FORMAT_VERSION);
        header.writeLong(target.maxBytes());
        header.writeUTF(log == null ? "" : (log.startsWith(folder) ? folder.relativize(log) : log).toString());
        JournalFile file;
        do {
            // Another start may take the new file for a dead one's before it is locked, and remove it.
            file = lock(folder.resolve(UUID.randomUUID() + ".journal"), Set.of(CREATE_NEW, READ, WRITE));
        } while (file == null);
        try {
            file.write(ByteBuffer.wrap(header.toByteArray()), 0);
            return file;
        } catch (IOException e) {
            file.delete();
            throw e;
        }
    }

    /** Null if its owner is alive, or if another start has recovered it. */
    static @Nullable JournalFile claim(Path path) throws IOException {
        try {
            return lock(path, Set.of(READ, WRITE));
        } catch (NoSuchFileException recovered) {
            return null;
        }
    }

    private static @Nullable JournalFile lock(Path path, Set<StandardOpenOption> options) throws IOException {
        if (!HELD.add(path)) {
            return null;
        }
        FileChannel channel = null;
        JournalFile file = null;
        try {
            channel = LogFiles.openOwnerOnly(path, options);
            file = channel.tryLock() != null && Files.exists(path) ? new JournalFile(path, channel) : null;
            return file;
        } finally {
            if (file == null) {
                if (channel != null) {
                    channel.close();
                }
                HELD.remove(path);
            }
        }
    }

    /** Whether its owner died before it wrote anything. */
    boolean isEmpty() throws IOException {
        return channel.size() == 0;
    }

    /** Null if the header is damaged. */
    @Nullable
    LogTarget target() throws IOException {
        DataInputStream header = new DataInputStream(Channels.newInputStream(channel.position(0)));
        try {
            int version = header.readLong() == MAGIC ? header.readInt() : 0;
            if (version > FORMAT_VERSION) {
                throw new IOException("it has format " + version + ", from a later Toolgate; this one reads format "
                        + FORMAT_VERSION);
            }
            long maxBytes = header.readLong();
            String log = header.readUTF();
            if (version != FORMAT_VERSION) {
                return null;
            }
            return log.isEmpty() ? LogTarget.STREAM : new LogTarget(path.resolveSibling(log), maxBytes);
        } catch (EOFException | UTFDataFormatException | InvalidPathException e) {
            return null;
        }
    }

    /** All that follows the header. */
    ByteBuffer map() throws IOException {
        long size = Math.min(channel.size() - HEADER, Integer.MAX_VALUE);
        return size > 0 ? channel.map(FileChannel.MapMode.READ_WRITE, HEADER, size) : ByteBuffer.allocate(0);
    }

    /** The zeros are written first, so that a full disk is an exception here rather than a SIGBUS later. */
    ByteBuffer extend(int from, int size) throws IOException {
        write(ByteBuffer.allocate(size), HEADER + from);
        return channel.map(FileChannel.MapMode.READ_WRITE, HEADER + from, size);
    }

    private void write(ByteBuffer bytes, long at) throws IOException {
        while (bytes.hasRemaining()) {
            channel.write(bytes, at + bytes.position());
        }
    }

    void delete() throws IOException {
        try (this) {
            Files.deleteIfExists(path);
        }
    }

    void setAside() throws IOException {
        try (this) {
            Path aside = Files.move(path, path.resolveSibling(path.getFileName() + ".damaged"));
            LOG.error("A journal is damaged, so decisions and audit events may be missing; it is kept as {}", aside);
        }
    }

    boolean isOpen() {
        return channel.isOpen();
    }

    @Override
    public void close() throws IOException {
        if (isOpen()) {
            channel.close();
            HELD.remove(path);
        }
    }
}

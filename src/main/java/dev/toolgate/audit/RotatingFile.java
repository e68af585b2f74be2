package dev.toolgate.audit;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import dev.toolgate.audit.chain.Chain;
import dev.toolgate.audit.chain.ChainedLines;
import dev.toolgate.audit.chain.LogFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A log file and its predecessors, {@code .1} to {@code .3}, which together stay within one size. The file is opened
 * for each batch, so the log carries on when someone moves or empties it. It is locked meanwhile, so
 * processes can share it.
 */
final class RotatingFile implements LineSink {
    private static final Logger LOG = LoggerFactory.getLogger(RotatingFile.class);
    static final int FILES = LogFiles.COUNT;
    private static final int MAX_LINE = 16 << 10;
    private static final int MAX_WRITE = 512 << 10;
    private static final byte[] LINE_END = {'\n'};

    private interface Work {
        void on(FileChannel channel) throws IOException;
    }

    private final ByteBuffer text = ByteBuffer.allocate(MAX_WRITE);
    private final AtomicLong rotatedAway = new AtomicLong();
    private final Path file;
    private final long maxTotalBytes;
    private final long maxFileBytes;
    private final @Nullable Chain chain;

    /**
     * @param file as {@link #prepare} gives it
     * @param chain null to leave the log unsigned
     */
    RotatingFile(Path file, long maxTotalBytes, @Nullable Chain chain) throws IOException {
        if (maxTotalBytes < FILES * MAX_LINE) {
            throw new IllegalArgumentException(
                    "the decision log needs a size of at least " + FILES * MAX_LINE + " bytes");
        }
        this.file = file;
        this.maxTotalBytes = maxTotalBytes;
        this.maxFileBytes = maxTotalBytes / FILES;
        this.chain = chain;
        // The chain needs the key, which a start does not wait for unless the size has been lowered.
        locked(channel -> {
            if (channel.size() > maxFileBytes) {
                catchUp(channel);
                rotate(channel);
            }
        });
        locked(this::prune);
    }

    /** Makes the log's folder, and returns the file's real path. */
    static Path prepare(Path path) throws IOException {
        if (Files.exists(path) && !Files.isRegularFile(path)) {
            throw new IOException(path + " is not a regular file, so the decision log cannot rotate it");
        }
        Path folder = requireNonNull(path.toAbsolutePath().getParent());
        if (!Files.isDirectory(folder)) {
            Files.createDirectories(folder);
        }
        return Files.exists(path) ? path.toRealPath() : folder.toRealPath().resolve(path.getFileName());
    }

    @Override
    public void write(Queue<? extends Line> lines) throws IOException {
        while (!lines.isEmpty()) {
            locked(channel -> {
                catchUp(channel);
                if (channel.size() == 0) {
                    prune(channel);
                }
                if (!appendWhatFits(channel, lines)) {
                    rotate(channel);
                }
            });
        }
    }

    @Override
    public void sign(Consumer<Chain> event) throws IOException {
        if (chain != null) {
            locked(channel -> {
                chain.catchUp(channel);
                event.accept(chain);
                chain.sign();
            });
        }
    }

    private void catchUp(FileChannel current) throws IOException {
        if (chain != null) {
            chain.catchUp(current);
        }
    }

    private boolean appendWhatFits(FileChannel channel, Queue<? extends Line> lines) throws IOException {
        long size = channel.size();
        text.clear().limit((int) Math.min(MAX_WRITE, Math.max(0, maxFileBytes - size)));
        ChainedLines chained = chain == null ? null : chain.nextLines();
        int count = 0;
        for (Line line : lines) {
            if (line.text().length + (chained == null ? 0 : ChainedLines.GROWTH) > text.remaining()) {
                break;
            }
            line.writingAt(size + text.position());
            if (chained == null) {
                text.put(line.text());
            } else {
                chained.put(line.text(), text);
            }
            count++;
        }
        if (count == 0 && size == 0) {
            throw new IOException("a line is longer than " + text.limit() + " bytes");
        }
        text.flip();
        try {
            while (text.hasRemaining()) {
                channel.write(text, size + text.position());
            }
        } catch (IOException e) {
            // A full disk takes part of a line, which would spoil the next one too.
            channel.truncate(size);
            throw e;
        }
        for (int i = 0; i < count; i++) {
            lines.remove().lineDone();
        }
        if (chain != null && chained != null) {
            chain.written(chained);
        }
        return count > 0;
    }

    /** Rotation keeps a line's offset, and its id makes it unlike any other. */
    @Override
    public void skipWritten(Queue<? extends Line> lines) throws IOException {
        locked(channel -> {
            skipWritten(channel, lines);
            for (int age = 1; age < FILES; age++) {
                if (Files.exists(aged(age))) {
                    try (FileChannel older = FileChannel.open(aged(age))) {
                        skipWritten(older, lines);
                    }
                }
            }
        });
    }

    private static void skipWritten(FileChannel channel, Queue<? extends Line> lines) throws IOException {
        for (Iterator<? extends Line> each = lines.iterator(); each.hasNext(); ) {
            Line line = each.next();
            byte[] start = Arrays.copyOf(line.text(), line.text().length - ChainedLines.REPLACED);
            if (line.offset() >= 0 && Arrays.equals(read(channel, line.offset(), start.length), start)) {
                each.remove();
                line.lineDone();
            }
        }
    }

    /** Works on the current file, mended, while no other writer does. */
    private void locked(Work work) throws IOException {
        synchronized (LogFiles.LOCK) {
            while (true) {
                BasicFileAttributes before = attributes();
                try (FileChannel channel = LogFiles.openOwnerOnly(file, Set.of(CREATE, READ, WRITE))) {
                    channel.lock();
                    // Whoever had the lock may have rotated the file away.
                    BasicFileAttributes now = attributes();
                    if (before != null
                            && now != null
                            && Objects.equals(before.fileKey(), now.fileKey())
                            && now.size() == channel.size()) {
                        mend(channel);
                        work.on(channel);
                        return;
                    }
                }
            }
        }
    }

    private @Nullable BasicFileAttributes attributes() throws IOException {
        try {
            return Files.readAttributes(file, BasicFileAttributes.class);
        } catch (NoSuchFileException e) {
            return null;
        }
    }

    private static byte[] read(FileChannel channel, long from, int length) throws IOException {
        return Channels.newInputStream(channel.position(from)).readNBytes(length);
    }

    /** Drops the half record that a crash left. Text of any other kind is kept, and given its line end. */
    private void mend(FileChannel channel) throws IOException {
        if (channel.size() == 0 || Arrays.equals(read(channel, channel.size() - 1, 1), LINE_END)) {
            return;
        }
        long start = Math.max(0, channel.size() - MAX_LINE);
        ByteBuffer tail = ByteBuffer.wrap(read(channel, start, MAX_LINE));
        int whole = wholeLines(tail);
        if (tail.get(whole) == '{') {
            LOG.warn("Dropped an unfinished record of {} bytes from the end of {}", tail.limit() - whole, file);
            channel.truncate(start + whole);
        } else {
            channel.write(ByteBuffer.wrap(LINE_END));
        }
    }

    /** Files move up only as far as the first gap, so a rotation that a crash cut short costs no second file. */
    private void rotate(FileChannel current) throws IOException {
        if (IntStream.range(1, FILES).allMatch(age -> Files.exists(aged(age)))) {
            expire(current);
        }
        if (chain != null) {
            chain.rotating();
        }
        int gap = 1;
        while (gap < FILES - 1 && Files.exists(aged(gap))) {
            gap++;
        }
        for (int age = gap; age > 0; age--) {
            Files.move(aged(age - 1), aged(age), StandardCopyOption.ATOMIC_MOVE);
        }
    }

    private void expire(FileChannel current) throws IOException {
        try {
            rotatedAway.addAndGet(FairExpiry.expire(current, file, maxFileBytes, chain));
        } catch (IOException e) {
            LOG.warn(
                    "Dropping all of {}, as its lines could not be sorted by caller: {}",
                    aged(FILES - 1),
                    e.toString());
            remove(FILES - 1);
        }
    }

    @Override
    public long rotatedAway() {
        return rotatedAway.get();
    }

    @Override
    public void reopen() throws IOException {
        locked(channel -> {});
        sign(Chain::reopened);
    }

    /** Files written under a larger limit may leave the current one no room. */
    private void prune(FileChannel current) throws IOException {
        long total = maxFileBytes;
        for (int age = 1; age < FILES; age++) {
            total += aged(age).toFile().length();
            if (total > maxTotalBytes && Files.exists(aged(age))) {
                catchUp(current);
                remove(age);
                LOG.warn("Removed {} to keep the decision log within {} bytes", aged(age), maxTotalBytes);
            }
        }
    }

    private void remove(int age) throws IOException {
        if (chain != null) {
            chain.expiring(age);
        }
        Files.deleteIfExists(aged(age));
    }

    private Path aged(int age) {
        return LogFiles.aged(file, age);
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

package dev.toolgate.audit;

import java.io.Closeable;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps entries in a memory-mapped file, whose pages outlive the process at the cost of no system call.
 *
 * <p>The file is a pool of cells rather than a sequence, so a call that stays open holds only its own. A cell starts with
 * four bytes of flags, the index of the entry's next cell, and the offset of its line in the log. Only an entry's first
 * cell has flags, and they are set last, so half an entry is no entry. The rest of its cells hold, end to end: a CRC-32C of
 * what follows, its number, the number of the entry that it replaces, two lengths, the line and the events.
 */
final class Journal implements Closeable {
    static final int CELL = 512;
    static final int FLAGS = 0;
    static final int LINE_OWED = 0;
    static final int EVENTS_OWED = 1;
    static final int IN_FLIGHT = 2;
    static final int OFFSET = 8;
    static final int MAX_BYTES = 128 << 20;

    private static final Logger LOG = LoggerFactory.getLogger(Journal.class);
    private static final int NEXT = 4;
    private static final int DATA = 16;
    private static final int PREAMBLE = 28;
    private static final int GROWTH = 256 << 10;
    private static final Duration AFTER_FAILURE = Duration.ofSeconds(10);
    private static final byte[] NOTHING = {};

    record Cell(int index, ByteBuffer bytes) {}

    /** The free cells are a stack, so that the same few pages stay in use. */
    private record Free(Cell top, @Nullable Free rest) {}

    private final JournalFile file;
    private final int maxBytes;
    private final AtomicLong numbers = new AtomicLong();
    private final AtomicReference<@Nullable Free> free = new AtomicReference<>();
    private volatile long nextGrowth = System.nanoTime();
    private int size;
    private boolean damaged;

    Journal(JournalFile file, int maxBytes) {
        this.file = file;
        this.maxBytes = maxBytes;
    }

    /** With no room, the entry is only in memory. The caller discards {@code replaced} before it passes the entry on. */
    JournalEntry put(byte[] line, byte[] events, boolean inFlight, @Nullable JournalEntry replaced) {
        int length = PREAMBLE + line.length + events.length;
        List<Cell> cells = new ArrayList<>(2);
        while (cells.size() * (CELL - DATA) < length) {
            Free taken = free.getAndUpdate(stack -> stack == null ? null : stack.rest());
            if (taken != null) {
                cells.add(taken.top());
            } else if (System.nanoTime() - nextGrowth < 0 || !grow()) {
                cells.forEach(this::release);
                return JournalEntry.inMemory(line, events);
            }
        }
        long number = numbers.incrementAndGet();
        ByteBuffer preamble = ByteBuffer.allocate(PREAMBLE)
                .putInt(0)
                .putLong(number)
                .putLong(replaced == null ? 0 : replaced.number)
                .putInt(line.length)
                .putInt(events.length);
        CRC32C crc = new CRC32C();
        crc.update(preamble.array(), Integer.BYTES, PREAMBLE - Integer.BYTES);
        crc.update(line);
        crc.update(events);
        for (int i = 0; i < cells.size(); i++) {
            cells.get(i)
                    .bytes()
                    .putInt(NEXT, i + 1 < cells.size() ? cells.get(i + 1).index() : -1)
                    .putLong(OFFSET, -1);
        }
        write(cells, 0, preamble.putInt(0, (int) crc.getValue()).array());
        write(cells, PREAMBLE, line);
        write(cells, PREAMBLE + line.length, events);
        VarHandle.storeStoreFence();
        cells.get(0).bytes().putInt(FLAGS, 1 << 24 | Integer.signum(events.length) << 16 | (inFlight ? 1 << 8 : 0));
        VarHandle.storeStoreFence();
        return new JournalEntry(number, line, events, cells, this::release);
    }

    /** Writes at an offset in the data that the cells hold end to end. */
    private static void write(List<Cell> cells, int offset, byte[] bytes) {
        for (int done = 0; done < bytes.length; ) {
            int within = (offset + done) % (CELL - DATA);
            int length = Math.min(CELL - DATA - within, bytes.length - done);
            cells.get((offset + done) / (CELL - DATA)).bytes().put(DATA + within, bytes, done, length);
            done += length;
        }
    }

    private void release(Cell cell) {
        free.updateAndGet(rest -> new Free(cell, rest));
    }

    private synchronized boolean grow() {
        if (free.get() != null) {
            return true;
        }
        try {
            if (size >= maxBytes) {
                throw new IOException("it is full");
            }
            ByteBuffer added = file.extend(size, GROWTH);
            for (int at = GROWTH - CELL; at >= 0; at -= CELL) {
                release(new Cell((size + at) / CELL, added.slice(at, CELL)));
            }
            size += GROWTH;
            return true;
        } catch (IOException e) {
            nextGrowth = System.nanoTime() + AFTER_FAILURE.toNanos();
            LOG.error("{} cannot grow, so a crash would lose the newest decisions: {}", file.path, e.toString());
            return false;
        }
    }

    /** The entries that still owe something, oldest first. Nothing may be put meanwhile. */
    synchronized List<JournalEntry> read() throws IOException {
        ByteBuffer all = file.map();
        Map<Long, JournalEntry> entries = new TreeMap<>();
        List<Long> replaced = new ArrayList<>();
        for (int index = 0; index < all.limit() / CELL; index++) {
            boolean lineOwed = all.get(index * CELL + LINE_OWED) != 0;
            boolean eventsOwed = all.get(index * CELL + EVENTS_OWED) != 0;
            if (!lineOwed && !eventsOwed) {
                continue;
            }
            List<Cell> cells = chain(all, index);
            ByteBuffer data = verified(cells);
            if (data == null) {
                damaged = true;
                continue;
            }
            long number = data.getLong();
            replaced.add(data.getLong());
            byte[] line = new byte[data.getInt()];
            byte[] events = new byte[data.getInt()];
            data.get(line).get(events);
            entries.put(
                    number,
                    new JournalEntry(
                            number, lineOwed ? line : NOTHING, eventsOwed ? events : NOTHING, cells, cell -> {}));
        }
        replaced.stream().map(entries::remove).filter(Objects::nonNull).forEach(JournalEntry::discard);
        return List.copyOf(entries.values());
    }

    /** Damage may have made it lead anywhere, or round in a circle. */
    private static List<Cell> chain(ByteBuffer all, int first) {
        List<Cell> cells = new ArrayList<>();
        Set<Integer> seen = new HashSet<>();
        for (int at = first; at >= 0 && at < all.limit() / CELL && seen.add(at); at = all.getInt(at * CELL + NEXT)) {
            cells.add(new Cell(at, all.slice(at * CELL, CELL)));
        }
        return cells;
    }

    /** What the cells hold after the checksum, or null if that does not match. */
    private static @Nullable ByteBuffer verified(List<Cell> cells) {
        ByteBuffer data = ByteBuffer.allocate(cells.size() * (CELL - DATA));
        cells.forEach(cell -> data.put(cell.bytes().slice(DATA, CELL - DATA)));
        long length = PREAMBLE
                + Integer.toUnsignedLong(data.getInt(PREAMBLE - 8))
                + Integer.toUnsignedLong(data.getInt(PREAMBLE - 4));
        return length <= data.limit() && data.rewind().getInt() == checksum(data.array(), (int) length) ? data : null;
    }

    private static int checksum(byte[] data, int length) {
        CRC32C crc = new CRC32C();
        crc.update(data, Integer.BYTES, length - Integer.BYTES);
        return (int) crc.getValue();
    }

    /** Removes the file, unless it still owes something to the next start. */
    @Override
    public synchronized void close() throws IOException {
        try (file) {
            if (!file.isOpen()) {
                return;
            }
            int left = read().size();
            if (left > 0) {
                LOG.warn("{} keeps {} decisions for the next start", file.path, left);
            } else if (damaged) {
                file.setAside();
            } else {
                file.delete();
            }
        }
    }
}

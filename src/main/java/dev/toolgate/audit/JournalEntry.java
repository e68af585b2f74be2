package dev.toolgate.audit;

import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * A decision's log line and audit events, until both are where they belong. If the {@link Journal} holds it, each step is
 * noted there by a single store, which the death of the process cannot tear.
 */
final class JournalEntry implements LineSink.Line {
    private final byte[] line;
    private final byte[] events;
    private final AtomicInteger owed;
    private final List<Journal.Cell> cells;
    private final Consumer<Journal.Cell> free;

    /** Its number in the journal. Later entries have higher ones. */
    final long number;

    /** Either text is empty if it is not owed. */
    JournalEntry(long number, byte[] line, byte[] events, List<Journal.Cell> cells, Consumer<Journal.Cell> free) {
        this.number = number;
        this.line = line;
        this.events = events;
        this.owed = new AtomicInteger(Integer.signum(line.length) + Integer.signum(events.length));
        this.cells = cells;
        this.free = free;
    }

    /** One that no journal holds. */
    static JournalEntry inMemory(byte[] line, byte[] events) {
        return new JournalEntry(0, line, events, List.of(), cell -> {});
    }

    @Override
    public byte[] text() {
        return line;
    }

    byte[] events() {
        return events;
    }

    boolean isInFlight() {
        return !cells.isEmpty() && cells.get(0).bytes().get(Journal.IN_FLIGHT) != 0;
    }

    @Override
    public long offset() {
        return cells.isEmpty() ? -1 : cells.get(0).bytes().getLong(Journal.OFFSET);
    }

    @Override
    public void writingAt(long offset) {
        note(head -> head.putLong(Journal.OFFSET, offset));
    }

    @Override
    public void lineDone() {
        note(head -> head.put(Journal.LINE_OWED, (byte) 0));
        settle();
    }

    /** They are in the audit store, or have been counted as lost. */
    void eventsDone() {
        note(head -> head.put(Journal.EVENTS_OWED, (byte) 0));
        settle();
    }

    /** Another entry has replaced it. */
    void discard() {
        note(head -> head.putInt(Journal.FLAGS, 0));
        cells.forEach(free);
    }

    private void settle() {
        if (owed.decrementAndGet() == 0) {
            cells.forEach(free);
        }
    }

    private void note(Consumer<ByteBuffer> change) {
        if (!cells.isEmpty()) {
            change.accept(cells.get(0).bytes());
            VarHandle.storeStoreFence();
        }
    }
}

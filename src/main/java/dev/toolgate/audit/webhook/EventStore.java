package dev.toolgate.audit.webhook;

import dev.toolgate.sqlite.DamagedException;
import dev.toolgate.sqlite.Database;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The events that are not yet delivered, in SQLite. For one thread, but other processes may have it open too. */
public final class EventStore implements Closeable {
    public static final String FILE_NAME = "audit.db";

    static final Database.Schema SCHEMA = new Database.Schema(1, """
            CREATE TABLE events (
              id INTEGER PRIMARY KEY AUTOINCREMENT,
              key TEXT NOT NULL,
              time INTEGER NOT NULL,   -- milliseconds since 1970, like due
              receiver TEXT NOT NULL,
              request TEXT NOT NULL,   -- JSON
              attempts INTEGER NOT NULL DEFAULT 0,
              due INTEGER,             -- null while parked
              error TEXT);
            CREATE INDEX by_receiver ON events (receiver, due);
            """, true);
    private static final String COLUMNS = "SELECT id, key, time, receiver, request, attempts, due, error FROM events ";

    /** {@code due} is null for a parked event; {@code error} is that of the last attempt. */
    public record Stored(
            long id,
            Event event,
            int attempts,
            @Nullable Instant due,
            @Nullable String error) {}

    record Backlog(String receiver, long pending, long parked) {}

    interface Work {
        void run() throws IOException;
    }

    interface Batch {
        /** Writes that many, or throws and writes none. */
        void write(int count) throws IOException;
    }

    private final Database database;

    /** What the write-ahead log last had room for. It rises again as writes succeed. */
    private int batchLimit = Integer.MAX_VALUE;

    EventStore(Database database) {
        this.database = database;
    }

    /** Opens the file, or creates it readable by its owner only: webhook URLs and headers hold tokens. */
    public static EventStore open(Path file) throws IOException {
        return new EventStore(Database.open(file, SCHEMA));
    }

    /** All of the work is on disk when this returns, or none of it. */
    void atomically(Work work) throws IOException {
        database.atomically(() -> {
            work.run();
            return true;
        });
    }

    /**
     * Writes up to {@code count} of something, and returns how many. Every write needs room in the write-ahead log, which
     * cannot grow on a full volume, so after a failure this empties the log and tries ever fewer.
     */
    int writeSome(int count, Batch batch) throws IOException {
        int size = Math.min(count, batchLimit);
        for (boolean emptied = false; ; emptied = true) {
            try {
                batch.write(size);
                if (size == batchLimit && !emptied) {
                    batchLimit++;
                }
                return size;
            } catch (IOException e) {
                if (e instanceof DamagedException || (emptied && size <= 1)) {
                    throw e;
                }
                if (emptied) {
                    size = Math.max(1, size / 2);
                    batchLimit = size;
                }
                checkpoint();
            }
        }
    }

    void add(Event event, Instant due) throws IOException {
        database.update(
                "INSERT INTO events (key, time, receiver, request, due) VALUES (?, ?, ?, ?, ?)",
                event.key(),
                event.time().toEpochMilli(),
                event.receiver(),
                RequestJson.write(event.request()),
                due.toEpochMilli());
    }

    void remove(long id) throws IOException {
        database.update("DELETE FROM events WHERE id = ?", id);
    }

    /** With no {@code due}, the event is parked. */
    void failed(long id, String error, @Nullable Instant due) throws IOException {
        database.update(
                "UPDATE events SET attempts = attempts + 1, error = ?, due = ? WHERE id = ?",
                error,
                due == null ? null : due.toEpochMilli(),
                id);
    }

    /** The receiver's pending events that are due soonest. */
    List<Stored> next(String receiver, int count) throws IOException {
        return database.query(
                COLUMNS + "WHERE receiver = ? AND due IS NOT NULL ORDER BY due LIMIT ?",
                EventStore::stored,
                receiver,
                count);
    }

    /** The receiver's pending events in the order of their ids, starting after that one. */
    List<Stored> pendingAfter(long id, String receiver, int count) throws IOException {
        return database.query(
                COLUMNS + "NOT INDEXED WHERE id > ? AND receiver = ? AND due IS NOT NULL ORDER BY id LIMIT ?",
                EventStore::stored,
                id,
                receiver,
                count);
    }

    List<Backlog> backlogs() throws IOException {
        return database.query(
                "SELECT receiver, count(due), count(*) - count(due) FROM events GROUP BY receiver",
                row -> new Backlog(row.getString(1), row.getLong(2), row.getLong(3)));
    }

    /** Oldest first, starting after that id. */
    public List<Stored> page(long after, int count) throws IOException {
        return database.query(COLUMNS + "WHERE id > ? ORDER BY id LIMIT ?", EventStore::stored, after, count);
    }

    /** Makes the parked events with that key, or with any if it is null, pending again. Returns how many. */
    public int resend(@Nullable String key) throws IOException {
        return database.update("UPDATE events SET due = 0 WHERE due IS NULL AND key = coalesce(?, key)", key);
    }

    /** As {@link #resend}, but deletes them. */
    public int discard(@Nullable String key) throws IOException {
        return database.update("DELETE FROM events WHERE due IS NULL AND key = coalesce(?, key)", key);
    }

    long bytesInUse() throws IOException {
        return (database.pragma("page_count") - database.pragma("freelist_count")) * database.pragma("page_size");
    }

    /** What new events can take without the file growing. */
    long bytesFree() throws IOException {
        return database.pragma("freelist_count") * database.pragma("page_size");
    }

    /** A write that needs more fails whole. A page with no place in the file would stop every later checkpoint. */
    void limitGrowth(long bytes) throws IOException {
        long limit = Math.min(pages() + bytes / database.pragma("page_size"), Integer.MAX_VALUE);
        database.pragmaOnce("max_page_count = " + limit);
    }

    long pages() throws IOException {
        return database.pragma("page_count");
    }

    void checkpoint() throws IOException {
        database.checkpoint();
    }

    /** Changes when another process has written. */
    long foreignVersion() throws IOException {
        return database.pragma("data_version");
    }

    @Override
    public void close() throws IOException {
        database.close();
    }

    private static Stored stored(ResultSet row) throws SQLException {
        Event event = new Event(
                row.getString("key"),
                Instant.ofEpochMilli(row.getLong("time")),
                row.getString("receiver"),
                RequestJson.read(row.getString("request")));
        Instant due = row.getObject("due") == null ? null : Instant.ofEpochMilli(row.getLong("due"));
        return new Stored(row.getLong("id"), event, row.getInt("attempts"), due, row.getString("error"));
    }
}

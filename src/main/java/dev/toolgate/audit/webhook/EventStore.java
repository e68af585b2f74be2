package dev.toolgate.audit.webhook;

import com.google.common.base.Splitter;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteConfig;

/** The events that are not yet delivered, in SQLite. For one thread, but other processes may have it open too. */
public final class EventStore implements Closeable {
    public static final String FILE_NAME = "audit.db";

    private static final int FORMAT_VERSION = 1;
    private static final String SCHEMA = """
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
            """;
    private static final String COLUMNS = "SELECT id, key, time, receiver, request, attempts, due, error FROM events ";

    /** {@code due} is null for a parked event; {@code error} is that of the last attempt. */
    public record Stored(
            long id,
            Event event,
            int attempts,
            @Nullable Instant due,
            @Nullable String error) {}

    record Backlog(String receiver, long pending, long parked) {}

    private interface Row<T> {
        T read(ResultSet row) throws SQLException;
    }

    interface Work {
        void run() throws IOException;
    }

    private final String name;
    private final Connection connection;

    private EventStore(String name, Connection connection) {
        this.name = name;
        this.connection = connection;
    }

    /** Opens the file, or creates it readable by its owner only: webhook URLs and headers hold tokens. */
    public static EventStore open(Path file) throws IOException {
        if (!Files.exists(file)) {
            Files.createDirectories(file.toAbsolutePath().getParent());
            Files.newByteChannel(
                            file,
                            Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE),
                            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))
                    .close();
        }
        return connect(file.toString(), file.toUri().toString());
    }

    static EventStore inMemory() throws IOException {
        return connect("the audit store", ":memory:");
    }

    private static EventStore connect(String name, String location) throws IOException {
        SQLiteConfig config = new SQLiteConfig();
        config.setJournalMode(SQLiteConfig.JournalMode.WAL);
        config.setSynchronous(SQLiteConfig.SynchronousMode.FULL);
        config.setJournalSizeLimit(4 << 20);
        config.setGetGeneratedKeys(false);
        try {
            EventStore store = new EventStore(name, config.createConnection("jdbc:sqlite:" + location));
            try {
                store.atomically(store::prepare);
                return store;
            } catch (IOException e) {
                store.close();
                throw e;
            }
        } catch (SQLException e) {
            throw new IOException(name + ": " + e.getMessage(), e);
        }
    }

    private void prepare() throws IOException {
        long version = pragma("user_version");
        if (version == 0) {
            for (String statement :
                    Splitter.on(';').trimResults().omitEmptyStrings().split(SCHEMA)) {
                update(statement);
            }
            update("PRAGMA user_version = " + FORMAT_VERSION);
        } else if (version != FORMAT_VERSION) {
            throw new IOException(name + " has format " + version + ", from a later Toolgate; this one reads format "
                    + FORMAT_VERSION);
        }
    }

    /** All of the work is on disk when this returns, or none of it. */
    void atomically(Work work) throws IOException {
        update("BEGIN IMMEDIATE");
        try {
            work.run();
            update("COMMIT");
        } catch (IOException | RuntimeException e) {
            try {
                update("ROLLBACK");
            } catch (IOException alreadyDone) {
                e.addSuppressed(alreadyDone);
            }
            throw e;
        }
    }

    void add(Event event, Instant due) throws IOException {
        update(
                "INSERT INTO events (key, time, receiver, request, due) VALUES (?, ?, ?, ?, ?)",
                event.key(),
                event.time().toEpochMilli(),
                event.receiver(),
                RequestJson.write(event.request()),
                due.toEpochMilli());
    }

    void remove(long id) throws IOException {
        update("DELETE FROM events WHERE id = ?", id);
    }

    /** With no {@code due}, the event is parked. */
    void failed(long id, String error, @Nullable Instant due) throws IOException {
        update(
                "UPDATE events SET attempts = attempts + 1, error = ?, due = ? WHERE id = ?",
                error,
                due == null ? null : due.toEpochMilli(),
                id);
    }

    /** The receiver's pending events that are due soonest. */
    List<Stored> next(String receiver, int count) throws IOException {
        return query(
                COLUMNS + "WHERE receiver = ? AND due IS NOT NULL ORDER BY due LIMIT ?",
                EventStore::stored,
                receiver,
                count);
    }

    List<Backlog> backlogs() throws IOException {
        return query(
                "SELECT receiver, count(due), count(*) - count(due) FROM events GROUP BY receiver",
                row -> new Backlog(row.getString(1), row.getLong(2), row.getLong(3)));
    }

    /** Oldest first, starting after that id. */
    public List<Stored> page(long after, int count) throws IOException {
        return query(COLUMNS + "WHERE id > ? ORDER BY id LIMIT ?", EventStore::stored, after, count);
    }

    /** Makes the parked events with that key, or with any if it is null, pending again. Returns how many. */
    public int resend(@Nullable String key) throws IOException {
        return update("UPDATE events SET due = 0 WHERE due IS NULL AND key = coalesce(?, key)", key);
    }

    /** As {@link #resend}, but deletes them. */
    public int discard(@Nullable String key) throws IOException {
        return update("DELETE FROM events WHERE due IS NULL AND key = coalesce(?, key)", key);
    }

    long bytesInUse() throws IOException {
        return (pragma("page_count") - pragma("freelist_count")) * pragma("page_size");
    }

    /** Changes when another process has written. */
    long foreignVersion() throws IOException {
        return pragma("data_version");
    }

    @Override
    public void close() throws IOException {
        try {
            connection.close();
        } catch (SQLException e) {
            throw failure(e);
        }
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

    private long pragma(String pragma) throws IOException {
        return query("PRAGMA " + pragma, row -> row.getLong(1)).get(0);
    }

    private int update(String sql, @Nullable Object... values) throws IOException {
        try (PreparedStatement statement = bind(sql, values)) {
            return statement.executeUpdate();
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    private <T> List<T> query(String sql, Row<T> reader, Object... values) throws IOException {
        try (PreparedStatement statement = bind(sql, values);
                ResultSet rows = statement.executeQuery()) {
            List<T> all = new ArrayList<>();
            while (rows.next()) {
                all.add(reader.read(rows));
            }
            return all;
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    private PreparedStatement bind(String sql, @Nullable Object... values) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
        return statement;
    }

    private IOException failure(SQLException cause) {
        return new IOException(name + ": " + cause.getMessage(), cause);
    }
}

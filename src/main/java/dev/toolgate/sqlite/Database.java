package dev.toolgate.sqlite;

import com.google.common.base.Splitter;
import dev.toolgate.os.NativeLibraries;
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
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;

/** One SQLite database with a format version. For one thread at a time, but other processes may have it open too. */
public final class Database implements Closeable {
    /**
     * What a database holds.
     *
     * @param statements those that create it, each ending in a semicolon
     * @param survivesPowerLoss whether each transaction waits for the disk; all survive the death of the process
     */
    public record Schema(int version, String statements, boolean survivesPowerLoss) {}

    public interface Row<T> {
        T read(ResultSet row) throws SQLException;
    }

    public interface Work<T> {
        T run() throws IOException;
    }

    private final String name;
    private final Connection connection;
    private final Map<String, PreparedStatement> statements = new HashMap<>();

    private @Nullable String damage;

    private Database(String name, Connection connection) {
        this.name = name;
        this.connection = connection;
    }

    /** Opens the file, or creates it readable by its owner only. */
    public static Database open(Path file, Schema schema) throws IOException {
        if (!Files.exists(file)) {
            create(file);
        }
        return connect(file.toString(), file.toUri().toString(), schema);
    }

    static void create(Path file) throws IOException {
        Files.createDirectories(file.toAbsolutePath().getParent());
        Files.newByteChannel(
                        file,
                        Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE),
                        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))
                .close();
    }

    /** {@code name} is for error messages. */
    static Database inMemory(String name, Schema schema) throws IOException {
        return connect(name, ":memory:", schema);
    }

    private static Database connect(String name, String location, Schema schema) throws IOException {
        NativeLibraries.loadSqlite();
        SQLiteConfig config = new SQLiteConfig();
        config.setJournalMode(SQLiteConfig.JournalMode.WAL);
        config.setSynchronous(
                schema.survivesPowerLoss() ? SQLiteConfig.SynchronousMode.FULL : SQLiteConfig.SynchronousMode.NORMAL);
        config.setJournalSizeLimit(4 << 20);
        config.setGetGeneratedKeys(false);
        config.enforceForeignKeys(true);
        try {
            Database database = new Database(name, config.createConnection("jdbc:sqlite:" + location));
            try {
                return database.atomically(() -> database.prepare(schema));
            } catch (IOException e) {
                database.close();
                throw e;
            }
        } catch (SQLException e) {
            throw translate(name, e);
        }
    }

    private Database prepare(Schema schema) throws IOException {
        long version = pragma("user_version");
        if (version == 0) {
            for (String statement :
                    Splitter.on(';').trimResults().omitEmptyStrings().split(schema.statements())) {
                update(statement);
            }
            update("PRAGMA user_version = " + schema.version());
        } else if (version != schema.version()) {
            throw new IOException(name + " has format " + version + ", from a later Toolgate; this one reads format "
                    + schema.version());
        }
        return this;
    }

    /** All of the work is stored when this returns, or none of it. */
    public <T> T atomically(Work<T> work) throws IOException {
        update("BEGIN IMMEDIATE");
        try {
            T result = work.run();
            update("COMMIT");
            return result;
        } catch (IOException | RuntimeException e) {
            try {
                update("ROLLBACK");
            } catch (IOException alreadyDone) {
                e.addSuppressed(alreadyDone);
            }
            throw e;
        }
    }

    public long pragma(String pragma) throws IOException {
        return query("PRAGMA " + pragma, row -> row.getLong(1)).get(0);
    }

    /** For a setting whose value varies, so that its statement is not worth keeping. */
    public void pragmaOnce(String pragma) throws IOException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("PRAGMA " + pragma);
        } catch (SQLException e) {
            throw translate(name, e);
        }
    }

    /** Returns how many rows changed. */
    public int update(String sql, @Nullable Object... values) throws IOException {
        try {
            return bind(sql, values).executeUpdate();
        } catch (SQLException e) {
            throw failure(sql, e);
        }
    }

    public <T> List<T> query(String sql, Row<T> reader, Object... values) throws IOException {
        try (ResultSet rows = bind(sql, values).executeQuery()) {
            List<T> all = new ArrayList<>();
            while (rows.next()) {
                all.add(reader.read(rows));
            }
            return all;
        } catch (SQLException e) {
            throw failure(sql, e);
        } catch (RuntimeException e) {
            // SQLite has no checksums, so damage inside a long value shows only here. The message may quote a token.
            throw damaged("a row cannot be read (" + e.getClass().getSimpleName() + ")");
        }
    }

    private PreparedStatement bind(String sql, @Nullable Object... values) throws SQLException {
        PreparedStatement statement = statements.get(sql);
        if (statement == null) {
            statement = connection.prepareStatement(sql);
            statements.put(sql, statement);
        }
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
        return statement;
    }

    /** The driver may have closed a statement that failed, so it is prepared anew next time. */
    private IOException failure(String sql, SQLException cause) {
        IOException failure = translate(name, cause);
        if (failure instanceof DamagedException) {
            damage = failure.getMessage();
        }
        try (PreparedStatement unused = statements.remove(sql)) {
            return failure;
        } catch (SQLException closing) {
            return failure;
        }
    }

    private static IOException translate(String name, SQLException cause) {
        int code = cause.getErrorCode() & 0xff;
        return code == SQLiteErrorCode.SQLITE_CORRUPT.code || code == SQLiteErrorCode.SQLITE_NOTADB.code
                ? new DamagedException(name, cause.getMessage())
                : new IOException(name + ": " + cause.getMessage(), cause);
    }

    private DamagedException damaged(String how) {
        DamagedException failure = new DamagedException(name, how);
        damage = failure.getMessage();
        return failure;
    }

    /** The damage that a statement has met, if any. */
    @Nullable
    String damage() {
        return damage;
    }

    /** Reads every page, and throws if one is damaged. */
    void verify() throws IOException {
        String finding = query("PRAGMA quick_check(1)", row -> row.getString(1)).get(0);
        if (!finding.equals("ok")) {
            throw damaged(finding.replace('\n', ' '));
        }
    }

    /** Moves the write-ahead log into the file, so that the log's space can be used again. */
    public void checkpoint() throws IOException {
        pragma("wal_checkpoint(PASSIVE)");
    }

    @Override
    public void close() throws IOException {
        try {
            connection.close();
        } catch (SQLException e) {
            throw new IOException(name + ": " + e.getMessage(), e);
        }
    }
}

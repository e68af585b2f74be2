package dev.toolgate.approval;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Iterables;
import com.google.common.hash.Hashing;
import dev.toolgate.sqlite.Database;
import dev.toolgate.sqlite.RecoveringDatabase;
import dev.toolgate.sqlite.StoreHealth;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Approvals in a file of the state folder, which several processes can share. It is created on first use. */
public final class SqliteApprovalStore implements ApprovalStore, Closeable {
    public static final String FILE_NAME = "approvals.db";

    private static final int MAX_APPROVALS = 4096;
    private static final int TOKEN_BYTES = 32;

    // A spent approval must not come back after a power cut. The long texts come last, so that a poll does not read
    // them.
    private static final Database.Schema SCHEMA = new Database.Schema(1, """
    CREATE TABLE approvals (
        id TEXT PRIMARY KEY,
        holder TEXT NOT NULL,
        state TEXT NOT NULL,
        decided_by TEXT,
        created INTEGER NOT NULL,  -- milliseconds since 1970
        expires INTEGER NOT NULL,
        caller TEXT NOT NULL,
        binding TEXT NOT NULL UNIQUE,
        namespace TEXT NOT NULL,
        pod TEXT NOT NULL,
        pod_uid TEXT NOT NULL,
        rule TEXT NOT NULL,
        server TEXT NOT NULL,
        tool TEXT NOT NULL,
        arguments TEXT NOT NULL,
        rest TEXT NOT NULL);
    CREATE TABLE approvers (name TEXT PRIMARY KEY, token_digest TEXT NOT NULL UNIQUE);
    """, true);

    private final StoreHealth health = new StoreHealth();
    private final Path file;
    private final RecoveringDatabase database;

    public SqliteApprovalStore(Path folder) {
        file = folder.resolve(FILE_NAME);
        database = new RecoveringDatabase(file, SCHEMA, health);
    }

    @Override
    public synchronized @Nullable Approval open(Approval asked) throws IOException {
        try {
            Approval opened = open(database.current(), asked);
            health.failing(false);
            return opened;
        } catch (IOException e) {
            health.failing(true);
            throw e;
        }
    }

    private static @Nullable Approval open(Database db, Approval asked) throws IOException {
        String holder = asked.standing().holder();
        return Iterables.getOnlyElement(
                db.atomically(() -> {
                    db.update("DELETE FROM approvals WHERE expires <= ?", System.currentTimeMillis());
                    if (db.update("UPDATE approvals SET holder = ? WHERE binding = ?", holder, asked.binding()) == 0
                            && hasRoom(db, asked.caller())) {
                        db.update(
                                "INSERT INTO approvals VALUES (?, ?, 'PENDING', NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                                asked.id(),
                                holder,
                                asked.created().toEpochMilli(),
                                asked.expires().toEpochMilli(),
                                asked.caller(),
                                asked.binding(),
                                asked.namespace(),
                                asked.pod(),
                                asked.podUid(),
                                asked.rule(),
                                asked.server(),
                                asked.tool(),
                                asked.arguments(),
                                asked.rest());
                    }
                    return db.query(
                            "SELECT * FROM approvals WHERE binding = ?",
                            SqliteApprovalStore::readApproval,
                            asked.binding());
                }),
                null);
    }

    private static boolean hasRoom(Database db, String caller) throws IOException {
        return db.query(
                        "SELECT count(*), total(caller = ?) FROM approvals",
                        row -> row.getInt(1) < MAX_APPROVALS && row.getInt(2) < MAX_PER_CALLER,
                        caller)
                .get(0);
    }

    @Override
    public synchronized Approval.@Nullable Standing standing(Approval approval) throws IOException {
        return Iterables.getOnlyElement(
                database.current()
                        .query(
                                "SELECT holder, state, decided_by FROM approvals WHERE id = ?",
                                SqliteApprovalStore::readStanding,
                                approval.id()),
                null);
    }

    @Override
    public synchronized boolean spend(Approval approval) throws IOException {
        return database.current()
                        .update(
                                "DELETE FROM approvals WHERE id = ? AND holder = ? AND state = 'APPROVED'",
                                approval.id(),
                                approval.standing().holder())
                == 1;
    }

    @Override
    public synchronized void remove(Approval approval) throws IOException {
        database.current().update("DELETE FROM approvals WHERE id = ?", approval.id());
    }

    @Override
    public synchronized List<Approval> list() throws IOException {
        return Files.notExists(file)
                ? List.of()
                : database.current()
                        .query(
                                "SELECT * FROM approvals WHERE expires > ? ORDER BY created",
                                SqliteApprovalStore::readApproval,
                                System.currentTimeMillis());
    }

    @Override
    public synchronized boolean decide(String id, Approval.State state, String by) throws IOException {
        return Files.exists(file)
                && database.current()
                                .update(
                                        "UPDATE approvals SET state = ?, decided_by = ? WHERE id = ? AND state = 'PENDING' AND expires > ?",
                                        state.name(),
                                        by,
                                        id,
                                        System.currentTimeMillis())
                        == 1;
    }

    @Override
    public Duration pollInterval() {
        return Duration.ofMillis(200);
    }

    public StoreHealth health() {
        return health;
    }

    /** A token with which that person decides in the console, in place of any earlier one. Only its digest is kept. */
    public synchronized String newToken(String name) throws IOException {
        byte[] random = new byte[TOKEN_BYTES];
        new SecureRandom().nextBytes(random);
        String token = HexFormat.of().formatHex(random);
        database.current().update("INSERT OR REPLACE INTO approvers VALUES (?, ?)", name, digest(token));
        return token;
    }

    /** Whose token that is; null if nobody's. */
    public synchronized @Nullable String approver(String token) throws IOException {
        return Files.notExists(file)
                ? null
                : Iterables.getOnlyElement(
                        database.current()
                                .query(
                                        "SELECT name FROM approvers WHERE token_digest = ?",
                                        row -> row.getString(1),
                                        digest(token)),
                        null);
    }

    private static String digest(String token) {
        return Hashing.sha256().hashString(token, UTF_8).toString();
    }

    private static Approval readApproval(ResultSet row) throws SQLException {
        return new Approval(
                row.getString("id"),
                Instant.ofEpochMilli(row.getLong("created")),
                Instant.ofEpochMilli(row.getLong("expires")),
                row.getString("namespace"),
                row.getString("pod"),
                row.getString("pod_uid"),
                row.getString("caller"),
                row.getString("binding"),
                row.getString("server"),
                row.getString("tool"),
                row.getString("arguments"),
                row.getString("rest"),
                row.getString("rule"),
                readStanding(row));
    }

    private static Approval.Standing readStanding(ResultSet row) throws SQLException {
        return new Approval.Standing(
                row.getString("holder"), Approval.State.valueOf(row.getString("state")), row.getString("decided_by"));
    }

    @Override
    public synchronized void close() throws IOException {
        database.close();
    }
}

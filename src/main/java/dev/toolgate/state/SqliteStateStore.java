package dev.toolgate.state;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.toolgate.manifest.Mark;
import dev.toolgate.policy.state.Effect;
import dev.toolgate.policy.state.StateKey;
import dev.toolgate.policy.state.StateView;
import dev.toolgate.sqlite.DamagedException;
import dev.toolgate.sqlite.Database;
import dev.toolgate.sqlite.RecoveringDatabase;
import dev.toolgate.sqlite.StoreHealth;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Rate limits, pins and marks in a file of the state folder, which gateways on one host can share. Opened on first use. */
public final class SqliteStateStore implements MarkStore {
    public static final String FILE_NAME = "guards.db";
    static final int MAX_COUNTERS_PER_CALLER = 10_000;
    static final int MAX_PINS_PER_CALLER = 2000;

    private static final Logger LOG = LoggerFactory.getLogger(SqliteStateStore.class);
    static final int MAX_PINS = 100_000;
    private static final int MAX_PAGES = 256 * 1024; // 1 GiB
    private static final int SWEPT_AT_ONCE = 8;

    // A limit of N calls is a ring of N slots. It has room if the call in the next slot has left the window.
    private static final Database.Schema SCHEMA = new Database.Schema(1, """
            CREATE TABLE counters (
              id INTEGER PRIMARY KEY,
              caller TEXT NOT NULL,
              name TEXT NOT NULL,
              next_slot INTEGER NOT NULL,
              expires INTEGER NOT NULL,  -- milliseconds since 1970
              UNIQUE (caller, name));
            CREATE INDEX counters_by_caller ON counters (caller, expires);
            CREATE INDEX counters_by_expiry ON counters (expires);
            CREATE TABLE calls (
              counter INTEGER NOT NULL REFERENCES counters ON DELETE CASCADE,
              slot INTEGER NOT NULL,
              expires INTEGER NOT NULL,
              PRIMARY KEY (counter, slot)) WITHOUT ROWID;
            CREATE TABLE changed_pins (
              id INTEGER PRIMARY KEY,
              caller TEXT NOT NULL,
              name TEXT NOT NULL,
              seen_by TEXT NOT NULL,
              UNIQUE (caller, name));
            CREATE INDEX pins_by_witness ON changed_pins (seen_by);
            CREATE TABLE marks (
                caller TEXT NOT NULL,
                name TEXT NOT NULL,
                call TEXT NOT NULL,
                time INTEGER NOT NULL,
                pod_seen INTEGER NOT NULL,
                PRIMARY KEY (caller, name)) WITHOUT ROWID;
            CREATE TABLE marks_version (version INTEGER NOT NULL);
            INSERT INTO marks_version VALUES (random());
            """, false);

    private record Counter(long id, int nextSlot, long slotExpires) {}

    private interface Work<T> {
        T run(Database database, long now) throws IOException;
    }

    private final @Nullable Path folder;
    private final InstantSource clock;
    /** Fair, so that callers take turns. */
    private final Lock lock = new ReentrantLock(true);

    private final StoreHealth health = new StoreHealth();
    private @Nullable RecoveringDatabase database;
    private @Nullable Database limited;
    private boolean closed;

    /** With no {@code folder}, the state lasts as long as the process. */
    public SqliteStateStore(@Nullable Path folder, InstantSource clock) {
        this.folder = folder;
        this.clock = clock;
    }

    @Override
    public StateView read(Set<? extends StateKey> keys) throws IOException {
        return use((db, now) -> {
            Map<StateKey.RateLimit, Duration> full = new HashMap<>();
            Set<StateKey.Pin> changed = new HashSet<>();
            for (StateKey key : keys) {
                if (key instanceof StateKey.RateLimit limit) {
                    long wait = roomAt(db, limit, now) - now;
                    if (wait > 0) {
                        full.put(limit, Duration.ofMillis(wait));
                    }
                } else if (key instanceof StateKey.Pin pin
                        && !db.query(
                                        "SELECT 1 FROM changed_pins WHERE caller = ? AND name = ?",
                                        row -> true,
                                        pin.caller(),
                                        name(pin))
                                .isEmpty()) {
                    changed.add(pin);
                }
            }
            return new StateView(true, full, changed);
        });
    }

    @Override
    public boolean commit(Set<? extends Effect> effects) throws IOException {
        return use((db, now) -> db.atomically(() -> {
            for (Effect effect : effects) {
                if (effect instanceof Effect.Spend spend && roomAt(db, spend.key(), now) > now) {
                    return false;
                }
            }
            for (Effect effect : effects) {
                if (effect instanceof Effect.Spend spend) {
                    spend(db, spend.key(), now);
                } else if (effect instanceof Effect.MarkPin mark) {
                    mark(db, mark);
                } else if (effect instanceof Effect.MarkPod mark) {
                    changeMarks(
                            db,
                            "INSERT OR IGNORE INTO marks VALUES (?, ?, ?, ?, ?)",
                            mark.key().caller(),
                            mark.key().name(),
                            mark.call(),
                            now,
                            now);
                }
            }
            return true;
        }));
    }

    @Override
    public String marksVersion() throws IOException {
        return use((db, now) -> db.query("SELECT version FROM marks_version", row -> row.getString(1))
                .get(0));
    }

    @Override
    public Map<String, List<Mark>> marks() throws IOException {
        Map<String, List<Mark>> marks = new TreeMap<>();
        use((db, now) -> db.query(
                        "SELECT caller, name, call, time FROM marks ORDER BY name",
                        row -> Map.entry(
                                row.getString(1),
                                new Mark(row.getString(2), row.getString(3), Instant.ofEpochMilli(row.getLong(4))))))
                .forEach(row -> marks.computeIfAbsent(row.getKey(), pod -> new ArrayList<>())
                        .add(row.getValue()));
        return marks;
    }

    @Override
    public void clear(Set<StateKey.Mark> marks) throws IOException {
        use((db, now) -> db.atomically(() -> {
            for (StateKey.Mark mark : marks) {
                changeMarks(db, "DELETE FROM marks WHERE caller = ? AND name = ?", mark.caller(), mark.name());
            }
            return true;
        }));
    }

    @Override
    public void sweep(Set<String> living) throws IOException {
        use((db, now) -> db.atomically(() -> {
            for (String pod : living) {
                db.update("UPDATE marks SET pod_seen = ? WHERE caller = ?", now, pod);
            }
            changeMarks(db, "DELETE FROM marks WHERE pod_seen < ?", now - ORPHAN_LIFETIME.toMillis());
            return true;
        }));
    }

    /** The version is random, so that a store that was replaced does not repeat one. */
    private static void changeMarks(Database db, String sql, Object... values) throws IOException {
        if (db.update(sql, values) > 0) {
            db.update("UPDATE marks_version SET version = random()");
        }
    }

    /** When the limit has room for another call. */
    private static long roomAt(Database db, StateKey.RateLimit key, long now) throws IOException {
        Counter counter = counter(db, key);
        if (counter != null) {
            return counter.slotExpires();
        }
        // A caller chooses tool names, so made-up ones must wait for room rather than push a live count out.
        return db.query(
                        "SELECT count(*), min(expires) FROM counters WHERE caller = ? AND expires > ?",
                        row -> row.getLong(1) < MAX_COUNTERS_PER_CALLER ? now : row.getLong(2),
                        key.caller(),
                        now)
                .get(0);
    }

    private static @Nullable Counter counter(Database db, StateKey.RateLimit key) throws IOException {
        return Iterables.getOnlyElement(
                db.query(
                        """
                SELECT id, next_slot, calls.expires FROM counters LEFT JOIN calls ON counter = id AND slot = next_slot
                WHERE caller = ? AND name = ?""",
                        row -> new Counter(row.getLong(1), row.getInt(2), row.getLong(3)),
                        key.caller(),
                        name(key)),
                null);
    }

    private static void spend(Database db, StateKey.RateLimit key, long now) throws IOException {
        long expires = now + key.limit().per().toMillis();
        db.update(
                "DELETE FROM counters WHERE id IN (SELECT id FROM counters WHERE expires <= ? LIMIT ?)",
                now,
                SWEPT_AT_ONCE);
        db.update(
                "INSERT OR IGNORE INTO counters (caller, name, next_slot, expires) VALUES (?, ?, 0, 0)",
                key.caller(),
                name(key));
        Counter counter = requireNonNull(counter(db, key));
        db.update("INSERT OR REPLACE INTO calls VALUES (?, ?, ?)", counter.id(), counter.nextSlot(), expires);
        db.update(
                "UPDATE counters SET next_slot = ?, expires = ? WHERE id = ?",
                (counter.nextSlot() + 1) % key.limit().calls(),
                expires,
                counter.id());
    }

    private static void mark(Database db, Effect.MarkPin mark) throws IOException {
        StateKey.Pin key = mark.key();
        db.update("DELETE FROM changed_pins WHERE caller = ? AND name = ?", key.caller(), name(key));
        if (mark.changed()) {
            db.update(
                    "INSERT INTO changed_pins (caller, name, seen_by) VALUES (?, ?, ?)",
                    key.caller(),
                    name(key),
                    mark.seenBy());
            db.update(
                    "DELETE FROM changed_pins WHERE id IN (SELECT id FROM changed_pins WHERE seen_by = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
                    mark.seenBy(),
                    MAX_PINS_PER_CALLER);
            db.update(
                    "DELETE FROM changed_pins WHERE id IN (SELECT id FROM changed_pins ORDER BY id DESC LIMIT -1 OFFSET ?)",
                    MAX_PINS);
        }
    }

    // These names are part of the stored format, here and in Valkey.
    static String name(StateKey.RateLimit key) {
        return key.guard() + " " + key.limit().calls() + "/" + key.limit().per().toMillis() + "ms " + key.tool();
    }

    static String name(StateKey.Pin key) {
        return key.guard() + " " + key.server() + " " + key.digest();
    }

    private <T> T use(Work<T> work) throws IOException {
        lock.lock();
        try {
            if (closed) {
                throw new IOException("the gateway is stopping");
            }
            T result;
            try {
                result = work.run(current(), clock.millis());
            } catch (DamagedException e) {
                result = work.run(current(), clock.millis());
            }
            health.failing(false);
            return result;
        } catch (IOException e) {
            if (!health.isFailing() && !closed) {
                LOG.error(
                        "calls under a rate limit, a pin or a mark are refused while their store fails: {}",
                        e.getMessage());
            }
            health.failing(true);
            throw e;
        } finally {
            lock.unlock();
        }
    }

    @Override
    public StoreHealth health() {
        return health;
    }

    private Database current() throws IOException {
        if (database == null) {
            database = new RecoveringDatabase(file(), SCHEMA, health);
        }
        Database current = database.current();
        if (!current.equals(limited)) {
            current.pragma("max_page_count = " + MAX_PAGES);
            limited = current;
        }
        return current;
    }

    private @Nullable Path file() {
        if (folder != null) {
            // A gateway with a CA of its own and its log on standard output needs no state folder.
            if (folder.toFile().mkdirs() || Files.isWritable(folder)) {
                return folder.resolve(FILE_NAME);
            }
            LOG.warn("{} cannot be written, so rate limits, pins and marks will not outlast this process", folder);
        }
        return null;
    }

    @Override
    public void close() throws IOException {
        lock.lock();
        try {
            closed = true;
            if (database != null) {
                database.close();
            }
        } finally {
            lock.unlock();
        }
    }
}

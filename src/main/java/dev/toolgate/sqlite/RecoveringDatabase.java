package dev.toolgate.sqlite;

import static java.util.Objects.requireNonNullElse;

import dev.toolgate.os.LockFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A {@link Database} that is opened on first use, and started afresh if its file is damaged or deleted. What is left of the
 * old one is kept beside it. For one thread at a time; processes that share the file take turns to open or replace it.
 */
public final class RecoveringDatabase implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(RecoveringDatabase.class);
    private static final String WAL = "-wal";
    private static final String SHM = "-shm";
    private static final DateTimeFormatter STAMP = DateTimeFormatter.ofPattern(
                    "yyyyMMdd'T'HHmmss.SSSSSS'Z'", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    /** A file at one moment. One that is missing has no key. */
    private record Seen(@Nullable Object key, long size) {
        static Seen at(Path path) throws IOException {
            try {
                BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
                return new Seen(attributes.fileKey(), attributes.size());
            } catch (NoSuchFileException e) {
                return new Seen(null, 0);
            }
        }

        boolean isSameFile(Seen other) {
            return Objects.equals(key, other.key);
        }
    }

    private final @Nullable Path file;
    private final Database.Schema schema;
    private final StoreHealth health;
    private @Nullable Database database;
    private Seen main = new Seen(null, 0);
    private Seen wal = main;

    /** With no {@code file}, the database is in memory. */
    public RecoveringDatabase(@Nullable Path file, Database.Schema schema, StoreHealth health) {
        this.file = file;
        this.schema = schema;
        this.health = health;
    }

    /** Ask before each piece of work. If the answer is a new object, the one before is closed. */
    public Database current() throws IOException {
        if (file == null) {
            database = database == null ? Database.inMemory("the store in memory", schema) : database;
        } else if (database == null || !isSound(file, database)) {
            try (LockFile turn = LockFile.acquire(file.resolveSibling("state.lock"))) {
                if (database != null) {
                    retire(file, database);
                }
                Database opened = open(file);
                database = opened;
                main = Seen.at(file);
                wal = Seen.at(with(file, WAL));
                return opened;
            }
        }
        return database;
    }

    /** SQLite would go on writing to a deleted file, and its cache hides a truncated one. */
    private boolean isSound(Path path, Database open) throws IOException {
        Seen now = Seen.at(path);
        if (open.damage() != null
                || !now.isSameFile(main)
                || isTruncated(now, open)
                || !Seen.at(with(path, WAL)).isSameFile(wal)) {
            return false;
        }
        main = now;
        return true;
    }

    /** An operator's VACUUM also shrinks the file, but to just its pages. */
    private boolean isTruncated(Seen now, Database open) throws IOException {
        try {
            return now.size() < main.size() && now.size() != open.pragma("page_count") * open.pragma("page_size");
        } catch (DamagedException e) {
            return true;
        }
    }

    /** The files move before the connection closes, as SQLite then neither writes to them nor removes any by name. */
    private void retire(Path path, Database old) throws IOException {
        Seen now = Seen.at(path);
        if (now.isSameFile(main)) {
            // If only the write-ahead log is gone, closing saves what was in it.
            if (old.damage() != null || isTruncated(now, old)) {
                setAside(path, requireNonNullElse(old.damage(), path + " was truncated"));
            }
        } else if (now.key() == null || Seen.at(with(path, WAL)).isSameFile(wal)) {
            saveDeleted(path, old);
        } else {
            health.replaced();
            LOG.error("another process has replaced {}; using the new one", path);
        }
        close();
    }

    private Database open(Path path) throws IOException {
        if (Seen.at(path).size() == 0
                && (Files.exists(path) || Seen.at(with(path, WAL)).size() > 0)) {
            setAside(path, path + " was emptied or deleted");
        } else if (Files.exists(path)) {
            try {
                return verified(Database.open(path, schema));
            } catch (DamagedException e) {
                setAside(path, e.getMessage());
            }
        }
        try {
            return Database.open(path, schema);
        } catch (IOException e) {
            // The next try would take an empty file for a truncated one.
            if (Seen.at(path).size() == 0) {
                Files.deleteIfExists(path);
            }
            throw e;
        }
    }

    private static Database verified(Database opened) throws IOException {
        try {
            opened.verify();
            return opened;
        } catch (IOException e) {
            opened.close();
            throw e;
        }
    }

    private void setAside(Path path, @Nullable String why) throws IOException {
        Path aside = aside(path);
        for (String suffix : List.of("", WAL, SHM)) {
            if (Files.exists(with(path, suffix))) {
                Files.move(with(path, suffix), with(aside, suffix));
            }
        }
        health.replaced();
        LOG.error("{}; it is kept as {}, and a new one is started", why, aside);
    }

    /** The open connection is the last way to what the file held. */
    private void saveDeleted(Path path, Database old) throws IOException {
        Path aside = aside(path);
        try {
            Database.create(aside);
            old.update("VACUUM INTO ?", aside.toAbsolutePath().toString());
            LOG.error("{} was deleted or replaced while in use; what it held is kept as {}", path, aside);
        } catch (IOException e) {
            LOG.error("{} was deleted or replaced while in use, and what it held is lost: {}", path, e.getMessage());
        }
        health.replaced();
        Files.deleteIfExists(with(path, WAL));
        Files.deleteIfExists(with(path, SHM));
    }

    private static Path aside(Path path) {
        return with(path, ".damaged-" + STAMP.format(Instant.now()));
    }

    private static Path with(Path path, String suffix) {
        return path.resolveSibling(path.getFileName() + suffix);
    }

    @Override
    public void close() throws IOException {
        try (Database closing = database) {
            database = null;
        }
    }
}

package dev.toolgate.sqlite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RecoveringDatabaseTest {
    private static final Database.Schema SCHEMA = new Database.Schema(1, "CREATE TABLE notes (text TEXT);", false);

    enum Harm {
        EMPTIED,
        TRUNCATED,
        HEADER_ZEROED,
        PAGES_ZEROED,
        DELETED,
        ALL_DELETED
    }

    @TempDir
    Path folder;

    private final StoreHealth health = new StoreHealth();

    private Path file() {
        return folder.resolve("notes.db");
    }

    private RecoveringDatabase open() {
        return new RecoveringDatabase(file(), SCHEMA, health);
    }

    private RecoveringDatabase filled() throws IOException {
        RecoveringDatabase store = open();
        for (int i = 0; i < 100; i++) {
            add(store, "x".repeat(1000));
        }
        store.current().checkpoint();
        store.current();
        return store;
    }

    private static void add(RecoveringDatabase store, String text) throws IOException {
        store.current().update("INSERT INTO notes VALUES (?)", text);
    }

    private static List<String> notes(Database database) throws IOException {
        return database.query("SELECT text FROM notes", row -> row.getString(1));
    }

    private void inflict(Harm harm) throws IOException {
        try (FileChannel channel = FileChannel.open(file(), StandardOpenOption.WRITE)) {
            switch (harm) {
                case EMPTIED -> channel.truncate(0);
                case TRUNCATED -> channel.truncate(channel.size() / 2);
                case HEADER_ZEROED -> channel.write(ByteBuffer.allocate(4096), 0);
                case PAGES_ZEROED -> channel.write(ByteBuffer.allocate(8192), 5 * 4096);
                case DELETED -> Files.delete(file());
                case ALL_DELETED -> {
                    for (String suffix : List.of("", "-wal", "-shm")) {
                        Files.delete(Path.of(file() + suffix));
                    }
                }
            }
        }
    }

    private Path setAside() throws IOException {
        return Iterables.getOnlyElement(MoreFiles.listFiles(folder).stream()
                .filter(path -> path.toString().matches(".*damaged-.*Z"))
                .toList());
    }

    @ParameterizedTest
    @EnumSource(names = {"EMPTIED", "TRUNCATED", "HEADER_ZEROED", "PAGES_ZEROED"})
    void aFileDamagedAtRestIsKeptAsItIs(Harm harm) throws IOException {
        filled().close();
        inflict(harm);
        byte[] damaged = Files.readAllBytes(file());

        try (RecoveringDatabase store = open()) {
            add(store, "new");
            assertThat(notes(store.current())).containsExactly("new");
        }
        assertThat(setAside()).hasBinaryContent(damaged);
        assertThat(health.replacements()).isEqualTo(1);
    }

    @ParameterizedTest
    @EnumSource(names = {"EMPTIED", "TRUNCATED", "DELETED", "ALL_DELETED"})
    void allWhoShareAFileThatIsHarmedInUseMoveToOneNewOne(Harm harm) throws IOException {
        try (RecoveringDatabase one = filled();
                RecoveringDatabase other = open()) {
            other.current();
            inflict(harm);
            add(one, "one");
            add(other, "other");
        }

        try (RecoveringDatabase later = open()) {
            assertThat(notes(later.current())).containsExactly("one", "other");
        }
        assertThat(setAside()).exists();
    }

    @Test
    void whatADeletedFileHeldIsKept() throws IOException {
        try (RecoveringDatabase store = filled()) {
            add(store, "only in the write-ahead log");
            inflict(Harm.ALL_DELETED);
            store.current();
        }

        assertThat(Files.getPosixFilePermissions(setAside())).isEqualTo(PosixFilePermissions.fromString("rw-------"));
        try (Database kept = Database.open(setAside(), SCHEMA)) {
            assertThat(notes(kept)).hasSize(101);
        }
    }

    @Test
    void damageThatAStatementMeetsReplacesTheFile() throws IOException {
        try (RecoveringDatabase store = filled()) {
            inflict(Harm.PAGES_ZEROED);
            store.current().pragma("wal_checkpoint(TRUNCATE)");
            store.current().update("PRAGMA shrink_memory");

            assertThatThrownBy(() -> notes(store.current())).isInstanceOf(DamagedException.class);
            assertThat(notes(store.current())).isEmpty();
        }
        assertThat(setAside()).isNotEmptyFile();
    }

    @Test
    void neitherAVacuumNorALostWriteAheadLogIsDamage() throws IOException {
        try (RecoveringDatabase store = filled()) {
            store.current().update("DELETE FROM notes");
            store.current().update("VACUUM");
            store.current().checkpoint();
            add(store, "before");
            Files.delete(Path.of(file() + "-wal"));
            add(store, "after");

            assertThat(notes(store.current())).containsExactly("before", "after");
        }
        assertThat(health.replacements()).isZero();
    }
}

package dev.toolgate.audit.webhook;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.toolgate.net.OutboundHttp;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EventStoreTest {
    /** What a released gateway leaves on disk. It must open in every later one. */
    private static final String FORMAT_1 = """
            CREATE TABLE events (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, time INTEGER NOT NULL,
              receiver TEXT NOT NULL, request TEXT NOT NULL, attempts INTEGER NOT NULL DEFAULT 0, due INTEGER, error TEXT);
            CREATE INDEX by_receiver ON events (receiver, due);
            INSERT INTO events VALUES (7, 'k-0', 1000, 'p#a https://a.test',
              '{"method":"PUT","url":"https://a.test/x","body":"é","timeoutMs":2000,"headers":[["a","b"]]}', 3, NULL, 'status 401');
            PRAGMA user_version = 1;
            """;

    private static final Event EVENT = new Event(
            "k-0",
            Instant.ofEpochSecond(1),
            "p#a https://a.test",
            new OutboundHttp.Request(
                    "PUT",
                    URI.create("https://a.test/x"),
                    List.of(new OutboundHttp.Header("a", "b")),
                    "é",
                    Duration.ofSeconds(2)));

    @TempDir
    Path folder;

    private Path written(String sql) throws SQLException {
        Path file = folder.resolve("audit.db");
        try (Connection connection = DriverManager.getConnection("jdbc:sqlite:" + file);
                Statement statement = connection.createStatement()) {
            statement.executeUpdate(sql);
        }
        return file;
    }

    @Test
    void formatOneOpensWhole() throws Exception {
        try (EventStore store = EventStore.open(written(FORMAT_1))) {
            assertThat(store.page(0, 10)).containsExactly(new EventStore.Stored(7, EVENT, 3, null, "status 401"));
        }
    }

    @Test
    void aLaterFormatIsRefusedByName() throws Exception {
        Path file = written("PRAGMA user_version = 2");

        assertThatIOException().isThrownBy(() -> EventStore.open(file)).withMessageContaining("has format 2");
    }

    @Test
    void aNewStoreIsPrivateWhateverItsFolderIsCalled() throws Exception {
        Path file = folder.resolve("état ?#%20/audit.db");
        try (EventStore store = EventStore.open(file)) {
            store.add(EVENT, Instant.EPOCH);
        }

        assertThat(file).isNotEmptyFile();
        assertThat(Files.getPosixFilePermissions(file)).isEqualTo(PosixFilePermissions.fromString("rw-------"));
    }

    @Test
    void eventsThatCouldNotBeWrittenAreWrittenOnceTheStoreWorksAgain() throws Exception {
        Path file = written(FORMAT_1
                + "CREATE TRIGGER broken BEFORE INSERT ON events BEGIN SELECT RAISE(FAIL, 'disk is full'); END;");
        AuditCounts counts = new AuditCounts();
        try (EventStore store = EventStore.open(file)) {
            Outbox outbox = new Outbox(store, 1 << 20, counts);
            assertThatIOException().isThrownBy(() -> outbox.add(List.of(EVENT), Instant.EPOCH));
            written("DROP TRIGGER broken");
            outbox.add(List.of(EVENT), Instant.EPOCH);
            outbox.count();
        }

        assertThat(List.of(counts.pending(), counts.parked())).containsExactly(1L, 1L);
    }

    @Test
    void noWaitIsLongerThanThirtySeconds() {
        assertThat(IntStream.range(0, 100).mapToObj(ReceiverBackoff::backoff))
                .allMatch(wait -> wait.toMillis() > 0 && wait.toMillis() <= 30_000);
    }

    @Test
    void whatIsStoredIsDeliveredOnceEachWhileNothingCanBeWritten() throws Exception {
        Path file = written(FORMAT_1
                + "CREATE TRIGGER broken BEFORE DELETE ON events BEGIN SELECT RAISE(FAIL, 'disk is full'); END;");
        try (EventStore store = EventStore.open(file)) {
            Outbox outbox = new Outbox(store, 1 << 20, new AuditCounts());
            outbox.add(Collections.nCopies(200, EVENT), Instant.EPOCH);
            List<EventStore.Stored> sent = new ArrayList<>();
            for (int second = 0, ended = 0; second < 100; second++) {
                Instant now = Instant.ofEpochSecond(second);
                outbox.forEachDue(now, sent::add);
                while (ended < sent.size()) {
                    outbox.ended(new Attempt(sent.get(ended++), new OutboundHttp.Reply(204, "")), now);
                }
                assertThatIOException().isThrownBy(outbox::saveAttempts);
            }
            assertThat(sent).hasSize(200).doesNotHaveDuplicates();

            written("DROP TRIGGER broken");
            outbox.saveAttempts();
            assertThat(store.page(0, 10)).extracting(EventStore.Stored::id).containsExactly(7L);
        }
    }
}

package dev.toolgate.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.state.Effect;
import dev.toolgate.policy.state.StateKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SqliteStateStoreTest {
    private static final ObjectId GUARD = new ObjectId(Kind.GLOBAL_TOOL_GUARD, "", "g");

    @TempDir
    Path folder;

    private final AtomicLong seconds = new AtomicLong(1_000_000);

    private SqliteStateStore open() {
        return new SqliteStateStore(folder, () -> Instant.ofEpochSecond(seconds.get()));
    }

    private static StateKey.RateLimit limit(String caller, int calls, String tool) {
        return new StateKey.RateLimit(caller, GUARD, new ToolGuard.RateLimit(calls, Duration.ofMinutes(1)), tool);
    }

    private static boolean spend(StateStore store, StateKey.RateLimit... keys) throws IOException {
        return store.commit(Stream.of(keys).map(Effect.Spend::new).collect(Collectors.toSet()));
    }

    private static Effect.MarkPin changed(String caller, String server) {
        return new Effect.MarkPin(
                new StateKey.Pin(caller, GUARD, Authority.parse(server, 443), "sha256:0"), true, caller);
    }

    @Test
    void aLimitHoldsForAnyWindowAndSaysWhenItHasRoom() throws IOException {
        StateKey.RateLimit read = limit("a", 2, "read");
        try (SqliteStateStore store = open()) {
            spend(store, read);
            seconds.addAndGet(50);
            spend(store, read);

            assertThat(spend(store, read)).isFalse();
            assertThat(store.read(Set.of(read, limit("a", 2, "fetch"), limit("b", 2, "read")))
                            .full())
                    .isEqualTo(Map.of(read, Duration.ofSeconds(10)));
            seconds.addAndGet(10);
            assertThat(spend(store, read)).isTrue();
            assertThat(store.read(Set.of(read)).full()).containsEntry(read, Duration.ofSeconds(50));
        }
    }

    @Test
    void aCallIsCountedAgainstAllItsLimitsOrNone() throws IOException {
        try (SqliteStateStore store = open()) {
            spend(store, limit("a", 1, "full"));

            assertThat(spend(store, limit("a", 1, "free"), limit("a", 1, "full")))
                    .isFalse();
            assertThat(spend(store, limit("a", 1, "free"))).isTrue();
        }
    }

    @Test
    void twoGatewaysOnOneFolderShareALimit() throws IOException {
        try (SqliteStateStore one = open();
                SqliteStateStore other = open()) {
            assertThat(spend(one, limit("a", 1, "read"))).isTrue();
            assertThat(spend(other, limit("a", 1, "read"))).isFalse();
        }
    }

    @Test
    void madeUpNamesWaitForRoomAndTheirCountsGoWithTheirWindow() throws Exception {
        try (SqliteStateStore store = open()) {
            store.commit(IntStream.range(0, SqliteStateStore.MAX_COUNTERS_PER_CALLER)
                    .mapToObj(i -> new Effect.Spend(limit("a", 1, "tool" + i)))
                    .collect(Collectors.toSet()));

            assertThat(spend(store, limit("a", 1, "another"))).isFalse();
            assertThat(spend(store, limit("a", 1, "tool0"))).isFalse();
            assertThat(spend(store, limit("b", 1, "another"))).isTrue();

            seconds.addAndGet(60);
            store.commit(IntStream.range(0, 1300)
                    .mapToObj(i -> new Effect.Spend(limit("b", 1, "later" + i)))
                    .collect(Collectors.toSet()));
        }
        try (var database = DriverManager.getConnection("jdbc:sqlite:" + folder.resolve(SqliteStateStore.FILE_NAME));
                var rows = database.createStatement().executeQuery("SELECT count(*) FROM calls")) {
            assertThat(rows.getInt(1)).isEqualTo(1300);
        }
    }

    @Test
    void oneCallersChangedPinsPushOutOnlyItsOwn() throws IOException {
        try (SqliteStateStore store = open()) {
            Effect.MarkPin bystanders = changed("a", "mcp.test");
            Effect.MarkPin oldest = changed("b", "mcp.test");
            store.commit(Set.of(bystanders, oldest));
            store.commit(IntStream.range(0, SqliteStateStore.MAX_PINS_PER_CALLER)
                    .mapToObj(i -> changed("b", "host" + i + ".test"))
                    .collect(Collectors.toSet()));

            assertThat(store.read(Set.of(bystanders.key(), oldest.key())).changed())
                    .containsExactly(bystanders.key());
        }
    }

    @Test
    void aDamagedStoreIsReplacedAndLimitsHoldAgain() throws IOException {
        Files.writeString(folder.resolve(SqliteStateStore.FILE_NAME), "not a database ".repeat(1000));
        try (SqliteStateStore store = open()) {
            assertThat(spend(store, limit("a", 1, "read"))).isTrue();
            assertThat(spend(store, limit("a", 1, "read"))).isFalse();
            assertThat(store.health().replacements()).isEqualTo(1);
        }
    }
}

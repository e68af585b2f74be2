package dev.toolgate.audit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.RuleRef;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class DecisionLogTest {
    private static final int SIZE = 64 << 10;
    private static final InetAddress SOURCE = Addresses.parse("10.0.0.2");
    private static final Instant TIME = Instant.parse("2026-01-02T03:04:05Z");

    private Path file;

    @BeforeEach
    void nameTheFile(@TempDir Path folder) {
        file = folder.resolve("decisions.jsonl");
    }

    @Test
    void aRecordIsOneFlatLine() {
        assertThat(lines(call("7", "查询"))).isEqualTo("""
                {"id":"7","time":"2026-01-02T03:04:05.000Z","kind":"request","source":"10.0.0.2","namespace":"ns",\
                "pod":"agent","scheme":"https","host":"mcp.example.com","port":443,"address":"2001:db8::1",\
                "method":"POST","path":"/mcp","mcpMethod":"tools/call","tool":"查询","result":"blocked",\
                "reason":"tool_denied","detail":"why","profile":"ns/tools","rule":"read-only","status":403,\
                "durationMs":1.234}
                """);
    }

    @Test
    void aLineDoesNotDependOnTheLinesBeforeIt() {
        for (int i = 0; i < 1000; i++) {
            String tool = "tool" + i % (i < 500 ? 7 : 300);

            assertThat(LogEntry.lineOf(call("" + i, tool)))
                    .startsWith("{\"id\":\"" + i + "\"")
                    .contains('"' + tool + '"');
        }
    }

    @Test
    void whatWasNotKnownIsLeftOut() {
        Decision decision = Decision.of(Result.BLOCKED, Reason.UNKNOWN_CALLER, "who");
        String line = lines(new DecisionRecord(
                "7",
                TIME,
                DecisionRecord.Kind.TUNNEL,
                SOURCE,
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                decision,
                0,
                Duration.ZERO));
        assertThat(parse(line).propertyNames())
                .containsExactly("id", "time", "kind", "source", "result", "reason", "detail", "status", "durationMs");
    }

    @ParameterizedTest
    @ValueSource(
            ints = {'\n', '\r', '"', '\\', 0, 0x1b, 0x7f, 0x85, 0x9b, 0x200b, 0x2028, 0x202e, 0x2066, 0x1f600, 0xe0041})
    void aCallersTextCannotBreakALineOrDriveATerminal(int codePoint) {
        String tool = "a" + Character.toString(codePoint) + "b";
        String line = lines(call("7", tool));
        assertThat(line).matches("[ -~]+\n");
        assertThat(parse(line).get("tool").stringValue()).isEqualTo(tool);
    }

    @Test
    void aLoneSurrogateIsReplaced() {
        assertThat(lines(call("7", "a\ud800b"))).contains("\"a?b\"");
    }

    @Test
    void longTextIsCutVisiblyAndBetweenCharacters() {
        assertThat(parse(lines(call("7", "x".repeat(255) + "😀".repeat(500))))
                        .get("tool")
                        .stringValue())
                .isEqualTo("x".repeat(255) + "…[1000 more]");
    }

    @Test
    void rotationKeepsTheNewestRecordsInOrderWithinTheSize() throws IOException {
        write(SIZE, 0, 2000);
        List<Integer> ids = new ArrayList<>();
        for (String suffix : List.of(".3", ".2", ".1", "")) {
            ids.addAll(ids(Path.of(file + suffix)));
        }
        assertThat(ids).isEqualTo(IntStream.range(ids.get(0), 2000).boxed().toList());
        assertThat(totalSize()).isBetween(SIZE * 7L / 10, (long) SIZE);
    }

    @Test
    void aRotationThatACrashCutShortCostsNoSecondFile() throws IOException {
        write(SIZE, 0, 2000);
        Files.move(Path.of(file + ".2"), Path.of(file + ".3"), StandardCopyOption.REPLACE_EXISTING);
        List<Integer> oldest = ids(Path.of(file + ".3"));
        for (int id = 2000; !Files.exists(Path.of(file + ".2")); id += 10) {
            write(SIZE, id, id + 10);
        }
        assertThat(ids(Path.of(file + ".3"))).isEqualTo(oldest);
    }

    @Test
    void aLowerSizeAppliesToWhatIsAlreadyThere() throws IOException {
        write(SIZE * 8, 0, 2000);
        write(SIZE, 2000, 2001);
        assertThat(totalSize()).isLessThanOrEqualTo(SIZE);
    }

    @Test
    void aRestartAppendsAndDropsATornLine() throws IOException {
        write(SIZE, 0, 2);
        Files.writeString(file, "{\"id\":\"2\",\"ti", StandardOpenOption.APPEND);
        write(SIZE, 3, 4);
        assertThat(ids(file)).containsExactly(0, 1, 3);
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void aRemovedFileComesBackOwnerOnlyWithoutWaitingForClose() throws IOException {
        try (DecisionLog log = DecisionLog.toFile(file, SIZE, null)) {
            Files.delete(file);
            log.accept(line(call("1", "read_file")));
            await().ignoreExceptions().until(() -> ids(file).equals(List.of(1)));
        }
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
    }

    @Test
    void whatCannotBeWrittenIsCountedAndTheLogRecovers() throws IOException {
        try (DecisionLog log = DecisionLog.toFile(file, SIZE, null)) {
            Files.delete(file);
            Files.createDirectory(file);
            log.accept(line(call("1", "read_file")));
            await().until(() -> log.lost() == 1);
            Files.delete(file);
            log.accept(line(call("2", "read_file")));
        }
        assertThat(ids(file)).containsExactly(2);
    }

    @Test
    void aStuckOutputBlocksNoCallerAndEveryRecordIsWrittenOrCounted() {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        DecisionLog log = DecisionLog.toStream(out, null);
        int count = DecisionLog.CAPACITY * 2;
        synchronized (out) { // The stream's own lock, which the writer needs.
            IntStream.range(0, count).forEach(i -> log.accept(line(call("1", "read_file"))));
        }
        log.close();
        log.accept(line(call("1", "too_late")));
        assertThat(log.lost())
                .isGreaterThan(1)
                .isEqualTo(count + 1 - out.toString(UTF_8).lines().count());
    }

    @Test
    void aUselessSizeOrPlaceIsRefusedAtOnce() {
        assertThatThrownBy(() -> DecisionLog.toFile(file, 100, null)).hasMessageContaining("at least 65536 bytes");
        assertThatThrownBy(() -> DecisionLog.toFile(file.getParent(), SIZE, null))
                .hasMessageContaining("not a regular file");
    }

    private void write(long size, int from, int to) throws IOException {
        try (DecisionLog log = DecisionLog.toFile(file, size, null)) {
            IntStream.range(from, to).forEach(id -> log.accept(line(call(Integer.toString(id), "read_file"))));
        }
    }

    private long totalSize() {
        return Stream.of(file.getParent().toFile().listFiles())
                .mapToLong(File::length)
                .sum();
    }

    private static List<Integer> ids(Path log) throws IOException {
        return Files.readAllLines(log).stream()
                .map(line -> Integer.valueOf(parse(line).get("id").stringValue()))
                .toList();
    }

    private static JsonNode parse(String line) {
        return JsonMapper.shared().readTree(line);
    }

    private static String lines(DecisionRecord record) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (DecisionLog log = DecisionLog.toStream(out, null)) {
            log.accept(line(record));
        }
        return out.toString(UTF_8);
    }

    private static JournalEntry line(DecisionRecord record) {
        return JournalEntry.inMemory(JsonLines.encode(record).line(), new byte[0]);
    }

    private static DecisionRecord call(String id, String tool) {
        Decision decision = new Decision(
                Result.BLOCKED,
                Reason.TOOL_DENIED,
                "why",
                new RuleRef("ns/tools", "read-only"),
                new McpCall("tools/call", tool),
                null);
        return new DecisionRecord(
                id,
                TIME,
                DecisionRecord.Kind.REQUEST,
                SOURCE,
                "ns",
                "agent",
                Authority.parse("mcp.example.com:443"),
                Addresses.parse("2001:db8::1"),
                "https",
                "POST",
                "/mcp",
                null,
                decision,
                403,
                Duration.ofNanos(1_234_567));
    }

    @Test
    void aFloodErasesOnlyItsOwnCallersHistoryAndThatIsCounted() throws IOException {
        DecisionLog log = DecisionLog.toFile(file, SIZE, null);
        try (log) {
            for (int id = 0; id < 5000; id++) {
                log.accept(id % 250 == 0 ? bystanders(id) : line(call(Integer.toString(id), "read_file")));
            }
        }

        List<Integer> ids = new ArrayList<>();
        for (String suffix : List.of(".3", ".2", ".1", "")) {
            ids.addAll(ids(Path.of(file + suffix)));
        }
        assertThat(ids)
                .isSorted()
                .doesNotHaveDuplicates()
                .containsAll(IntStream.range(0, 20).mapToObj(i -> i * 250).toList())
                .containsAll(IntStream.range(4900, 5000).boxed().toList());
        assertThat(log.lost()).isZero();
        assertThat(log.rotatedAway()).isEqualTo(5000 - ids.size());
        assertThat(totalSize()).isLessThanOrEqualTo(SIZE);
    }

    @Test
    void aFloodLeavesOtherCallersRoomInTheQueue() {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (DecisionLog log = DecisionLog.toStream(out, null)) {
            synchronized (out) {
                IntStream.range(0, DecisionLog.CAPACITY * 2).forEach(i -> log.accept(line(call("1", "read_file"))));
                IntStream.range(0, 100).forEach(id -> log.accept(bystanders(id)));
            }
        }

        assertThat(out.toString(UTF_8).lines().filter(line -> line.contains("10.0.0.3")))
                .hasSize(100);
    }

    private static JournalEntry bystanders(int id) {
        String text = new String(line(call(Integer.toString(id), "read_file")).text(), UTF_8);
        return JournalEntry.inMemory(text.replace("10.0.0.2", "10.0.0.3").getBytes(UTF_8), new byte[0]);
    }
}

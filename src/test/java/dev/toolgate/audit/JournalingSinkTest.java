package dev.toolgate.audit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.audit.webhook.Webhooks;
import dev.toolgate.enforce.DecisionSink;
import dev.toolgate.policy.decision.DecisionRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JournalingSinkTest {
    @TempDir
    Path folder;

    private final List<DecisionRecord> observed = new ArrayList<>();

    @Test
    void eachCallGetsItsLastRecordAndACleanStopLeavesOnlyTheLog() throws IOException {
        try (JournalingSink recorder = start(folder)) {
            DecisionSink.InFlight unfinished = recorder.open(record("a", "/first", 0), List.of());
            recorder.open(record("b", "/same", 0), List.of()).finish(record("b", "/same", 200), List.of());
            recorder.open(record("c", "/first", 0), List.of()).finish(record("c", "/other", 502), List.of());
            unfinished.update(record("a", "/second", 0), List.of());
        }
        assertThat(logged())
                .containsExactly(record("b", "/same", 200), record("c", "/other", 502), record("a", "/second", 0));
        assertThat(observed).extracting(DecisionRecord::id).containsExactly("b", "c");
        assertThat(folder.toFile().list()).containsExactly("log");
    }

    @Test
    void theLogWorksWhereNoJournalCanBeKept() throws IOException {
        try (JournalingSink recorder = start(Files.createFile(folder.resolve("no folder")))) {
            recorder.open(record("a", "/", 0), List.of()).finish(record("a", "/", 200), List.of());
        }
        assertThat(logged()).containsExactly(record("a", "/", 200));
    }

    private JournalingSink start(Path state) throws IOException {
        Webhooks webhooks =
                new Webhooks(null, 1 << 20, request -> new CompletableFuture<>(), request -> new CompletableFuture<>());
        return new JournalingSink(
                state, DecisionLog.toFile(folder.resolve("log"), 1 << 20, null), webhooks, observed::add);
    }

    private List<DecisionRecord> logged() throws IOException {
        return Files.readAllLines(folder.resolve("log")).stream()
                .map(LogLine::parse)
                .toList();
    }

    private static DecisionRecord record(String id, String path, int status) {
        return LogLine.parse("""
                {"id":"%s","time":"2026-01-02T03:04:05.000Z","kind":"request","source":"10.0.0.2","path":"%s",\
                "result":"passthrough","reason":"rules_passed","status":%d,"durationMs":%<d.5}
                """.formatted(id, path, status));
    }
}

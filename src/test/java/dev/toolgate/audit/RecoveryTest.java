package dev.toolgate.audit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.MoreFiles;
import dev.toolgate.audit.chain.LogFiles;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A death is an error thrown between two steps, after which the journal is unlocked and otherwise left as it is. */
class RecoveryTest {
    private static final int LOG_SIZE = 64 << 10;
    private static final byte[] NO_EVENTS = {};

    private static final class Death extends Error {}

    private final Map<Integer, String> promised = new HashMap<>();
    private final Set<String> stored = new HashSet<>();
    private Path folder;
    private int stepsLeft = -1;

    @BeforeEach
    void useFolder(@TempDir Path temporary) throws IOException {
        folder = temporary.toRealPath();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void whereverAProcessAndItsRecoveriesDieEachCallHasOneLineAndItsLastEvents(int seed) throws IOException {
        Path root = folder;
        boolean died = true;
        for (int point = 0; died; point++) {
            folder = Files.createDirectory(root.resolve("at" + point));
            promised.clear();
            stored.clear();
            stepsLeft = point;
            died = dies(() -> serve(new Random(seed)));
            Random random = new Random(seed * 1000L + point);
            if (random.nextBoolean()) {
                // A live neighbour makes the log rotate before the next start.
                new RotatingFile(log(), LOG_SIZE, null)
                        .write(new ArrayDeque<>(
                                List.of(JournalEntry.inMemory(bytes("-".repeat(16_000) + "\n"), NO_EVENTS))));
            }
            do {
                stepsLeft = random.nextInt(30);
            } while (dies(this::recover));

            assertThat(lines()).as("step %d", point).containsExactlyInAnyOrderElementsOf(promised.values());
            assertThat(stored).as("step %d", point).isEqualTo(new HashSet<>(promised.values()));
            assertThat(journals()).isEmpty();
        }
    }

    /** Opens, updates and finishes calls, and writes and stores the finished ones, in any order. */
    private void serve(Random random) throws IOException {
        try (JournalFile file = create()) {
            Journal journal = new Journal(file, Journal.MAX_BYTES);
            LineSink log = mortal(new RotatingFile(log(), LOG_SIZE, null));
            Map<Integer, JournalEntry> open = new TreeMap<>();
            Queue<JournalEntry> unwritten = new ArrayDeque<>();
            Queue<JournalEntry> unstored = new ArrayDeque<>();
            for (int turn = 0; turn < 30; turn++) {
                int call = random.nextBoolean() || open.isEmpty() ? turn : Collections.min(open.keySet());
                boolean inFlight = random.nextInt(3) == 0;
                String text = "{" + call + " " + turn + " " + "x".repeat(random.nextInt(1800)) + "}";
                JournalEntry before = open.remove(call);
                JournalEntry entry = journal.put(bytes(text + "\n"), bytes(text), inFlight, before);
                promised.put(call, text);
                step();
                if (before != null) {
                    before.discard();
                    step();
                }
                if (inFlight) {
                    open.put(call, entry);
                } else {
                    unwritten.add(entry);
                    unstored.add(entry);
                }
                if (random.nextInt(4) == 0) {
                    log.write(unwritten);
                }
                while (!unstored.isEmpty() && random.nextBoolean()) {
                    store(unstored.peek().events(), unstored.remove()::eventsDone);
                }
            }
        }
    }

    @Test
    void halfAnEntryIsNoEntry() throws IOException {
        Path path = dead("{one}", "{two}");
        overwrite(path, JournalFile.HEADER + Journal.CELL, new byte[4]);
        overwrite(path, JournalFile.HEADER + Journal.CELL + 40, new byte[40]);
        recover();
        assertThat(lines()).containsExactly("{one}");
        assertThat(journals()).isEmpty();
    }

    @Test
    void aWriteTornAtAnyByteIsCompleted() throws IOException {
        for (int length = 0; length <= 12; length++) {
            try (JournalFile file = create()) {
                Journal journal = new Journal(file, Journal.MAX_BYTES);
                journal.put(bytes("{one}\n"), NO_EVENTS, false, null).writingAt(0);
                journal.put(bytes("{two}\n"), NO_EVENTS, false, null).writingAt(6);
            }
            Files.writeString(log(), "{one}\n{two}\n".substring(0, length));
            recover();
            assertThat(log()).content().isEqualTo("{one}\n{two}\n");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {16, 20, 36, 40, 45})
    void aDamagedJournalGivesWhatItCanAndIsKeptAside(int at) throws IOException {
        Path path = dead("{one}", "{two}");
        overwrite(path, JournalFile.HEADER + at, (byte) 0xa5, (byte) 0xa5);
        recover();
        assertThat(lines()).containsExactly("{two}");
        assertThat(journals()).containsExactly(Path.of(path + ".damaged"));
    }

    @Test
    void whatIsNoJournalIsKeptAsideUnlessItIsEmpty() throws IOException {
        Files.writeString(folder.resolve("a.journal"), "something else");
        Files.writeString(folder.resolve("b.journal"), "");
        recover();
        assertThat(journals()).containsExactly(folder.resolve("a.journal.damaged"));
    }

    @Test
    void aLaterFormatIsLeftAlone() throws IOException {
        Path path = dead("{one}");
        overwrite(path, 11, (byte) 2);
        byte[] before = Files.readAllBytes(path);
        recover();
        assertThat(path).hasBinaryContent(before);
        assertThat(lines()).isEmpty();
    }

    @Test
    void aJournalWaitsUntilItsLogCanBeWrittenAndMovesWithItsFolder(@TempDir Path elsewhere) throws IOException {
        dead("{one}");
        Files.createDirectory(log());
        recover();
        Files.delete(log());
        folder = Files.move(folder, elsewhere.resolve("moved"));
        recover();
        assertThat(lines()).containsExactly("{one}");
    }

    @Test
    void anOpenCallHoldsOnlyItsOwnCellsAndAFullJournalStillPassesEntriesOn() throws IOException {
        try (JournalFile file = create()) {
            Journal journal = new Journal(file, 1);
            journal.put(bytes("{open}\n"), NO_EVENTS, true, null);
            for (int i = 0; i < 10_000; i++) {
                journal.put(new byte[700], NO_EVENTS, false, null).lineDone();
            }
            journal.put(bytes("{last}\n"), NO_EVENTS, false, null);
            assertThat(journal.put(new byte[1 << 20], NO_EVENTS, false, null).text())
                    .hasSize(1 << 20);
            assertThat(Files.size(file.path)).isLessThan(300 << 10);
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file.path)))
                    .isEqualTo("rw-------");
            recover();
            assertThat(lines()).isEmpty();
        }
        recover();
        assertThat(lines()).containsExactly("{open}", "{last}");
    }

    private void step() {
        if (stepsLeft-- == 0) {
            throw new Death();
        }
    }

    private static boolean dies(Closeable work) throws IOException {
        try {
            work.close();
            return false;
        } catch (Death death) {
            return true;
        }
    }

    private void recover() throws IOException {
        try (Recovery recovery =
                new Recovery(target -> mortal(new RotatingFile(target.file(), target.maxBytes(), null)), this::store)) {
            recovery.recoverAll(folder);
        }
    }

    private void store(byte[] events, Runnable done) {
        stored.add(new String(events, UTF_8));
        step();
        done.run();
    }

    /** Can die before and after each thing that the log notes in the journal. */
    private LineSink mortal(LineSink log) {
        return new LineSink() {
            @Override
            public void write(Queue<? extends Line> lines) throws IOException {
                log.write(new ArrayDeque<>(lines.stream().map(MortalLine::new).toList()));
                lines.clear();
            }

            @Override
            public void skipWritten(Queue<? extends Line> lines) throws IOException {
                log.skipWritten(lines);
                step();
            }
        };
    }

    private final class MortalLine implements LineSink.Line {
        private final LineSink.Line line;

        MortalLine(LineSink.Line line) {
            this.line = line;
        }

        @Override
        public byte[] text() {
            return line.text();
        }

        @Override
        public long offset() {
            return line.offset();
        }

        @Override
        public void writingAt(long offset) {
            line.writingAt(offset);
            step();
        }

        @Override
        public void lineDone() {
            step();
            line.lineDone();
        }
    }

    private JournalFile create() throws IOException {
        return JournalFile.create(folder, new LogTarget(log(), LOG_SIZE));
    }

    private Path dead(String... lines) throws IOException {
        try (JournalFile file = create()) {
            Journal journal = new Journal(file, Journal.MAX_BYTES);
            for (String line : lines) {
                journal.put(bytes(line + "\n"), NO_EVENTS, false, null);
            }
            return file.path;
        }
    }

    private static void overwrite(Path path, int at, byte... bytes) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            file.seek(at);
            file.write(bytes);
        }
    }

    private Path log() {
        return folder.resolve("decisions.jsonl");
    }

    private List<String> lines() throws IOException {
        List<String> lines = new ArrayList<>();
        for (int age = LogFiles.COUNT - 1; age >= 0; age--) {
            if (Files.exists(LogFiles.aged(log(), age))) {
                lines.addAll(Files.readAllLines(LogFiles.aged(log(), age)));
            }
        }
        lines.removeIf(line -> line.startsWith("-"));
        return lines;
    }

    private List<Path> journals() throws IOException {
        return MoreFiles.listFiles(folder).stream()
                .filter(file -> file.getFileName().toString().contains("journal"))
                .toList();
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }
}

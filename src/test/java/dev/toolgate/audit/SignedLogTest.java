package dev.toolgate.audit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Iterables;
import com.google.common.collect.ObjectArrays;
import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.toolgate.audit.chain.Signer;
import dev.toolgate.cli.Toolgate;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Writes signed logs, does to their files what an intruder, a crash or logrotate would, and runs {@code toolgate verify}. */
class SignedLogTest {
    private static final long SMALL = 64 << 10;
    private static final Path RELEASED = Path.of("src/test/resources/dev/toolgate/audit/released-state");

    @TempDir
    Path state;

    @TempDir
    Path elsewhere;

    private final List<String> sent = new CopyOnWriteArrayList<>();
    private volatile String policy = "1111111111111111";
    private int next;

    @Test
    void everyEditOfEveryFileIsFoundAtItsLine() throws IOException {
        run(100);
        run(150);
        run(45);
        assertThat(verify()).startsWith("0 ").contains("whole", "rotation has removed");
        Random random = new Random(1);
        for (String suffix : List.of(".3", ".2", ".1", "")) {
            Path file = Path.of(log() + suffix);
            int size = Files.readAllLines(file).size();
            for (int at : List.of(0, random.nextInt(size - 1), size - 2)) {
                String place = "1 " + file + ":";
                assertThat(edited(file, lines -> lines.set(at, lines.get(at).replace("blocked", "mutated"))))
                        .startsWith(place + (at + 1) + ": tampered: this line was changed");
                assertThat(edited(file, lines -> lines.remove(at))).startsWith(place + (at + 1) + ": ");
                assertThat(edited(file, lines -> Collections.swap(lines, at, at + 1)))
                        .startsWith(place + (at + 1) + ": ");
                assertThat(edited(file, lines -> lines.add(at, lines.get(at)))).startsWith(place + (at + 2) + ": ");
                assertThat(edited(file, lines -> lines.add(at, "{\"id\":\"forged\"}")))
                        .startsWith(place + (at + 1) + ": ");
            }
            assertThat(edited(file, lines -> lines.remove(size - 1)))
                    .startsWith("1 ")
                    .contains("is missing");
            Path aside = Files.move(file, elsewhere.resolve("aside"));
            assertThat(verify()).startsWith("1 ").contains("are missing");
            Files.move(aside, file);
        }
    }

    @Test
    void aRestartDoesNotCoverUpLinesThatWereCutOff() throws IOException {
        run(10);
        byte[] whole = Files.readAllBytes(log());
        Files.write(log(), Arrays.copyOf(whole, whole.length - 20));
        assertThat(verify()).startsWith("1 " + log() + ":10: tampered: this line was cut off");
        run(5);
        assertThat(verify()).startsWith("1 " + log() + ":10: tampered: the line with seq 10 is missing");
    }

    @Test
    void hashesThatAreWorkedOutAgainDoNotHelpWithoutTheKey() throws IOException {
        run(10);
        assertThat(edited(log(), lines -> {
                    lines.set(3, lines.get(3).replace("blocked", "mutated"));
                    rehash(lines);
                }))
                .startsWith("1 " + log() + ":10: ")
                .contains("was rewritten");

        edit(log(), lines -> {
            lines.add(lines.get(0));
            rehash(lines);
        });
        assertThat(verify()).startsWith("1 " + log() + ":11: tampered: this line was added after");
        run(1);
        assertThat(verify()).startsWith("1 ").contains("no gateway wrote 1 line that appeared in the log after seq 10");
    }

    @Test
    void aRunningGatewayDoesNotVouchForALineThatItDidNotWrite() throws IOException {
        try (DecisionLog log = open()) {
            write(log, 3);
            Path forged = Files.copy(log(), elsewhere.resolve("forged"));
            edit(forged, lines -> {
                lines.add(lines.get(0));
                rehash(lines);
            });
            Files.writeString(log(), Iterables.getLast(Files.readAllLines(forged)) + "\n", StandardOpenOption.APPEND);
            write(log, 1);
        }
        assertThat(verify()).startsWith("1 ").contains("no gateway wrote 1 line");
    }

    @Test
    void decisionsAreWrittenEvenIfTheyCannotBeSigned() throws IOException {
        Files.createDirectory(checkpoints());
        run(3);
        Files.delete(checkpoints());
        run(0);
        Files.writeString(state.resolve("log-key.pem"), "damaged");
        run(3);
        assertThat(Files.readAllLines(log())).hasSize(6);
        assertThat(verify()).startsWith("1 ");
    }

    @Test
    void aSignedLogCannotPassForAnUnsignedOne() throws IOException {
        run(10);
        Consumer<List<String>> strip = lines -> lines.replaceAll(line -> line.replaceFirst(",\"seq\".*", "}"));
        assertThat(edited(log(), strip)).startsWith("1 " + log() + ":1: ");
        Files.delete(checkpoints());
        assertThat(verify()).startsWith("1 ").contains("checkpoints are missing");
        byte[] chained = Files.readAllBytes(log());
        run(0);
        assertThat(verify()).startsWith("1 ").contains("earlier checkpoints were removed");

        Files.delete(checkpoints());
        Files.write(log(), chained);
        edit(log(), strip);
        Path copy = Files.copy(log(), elsewhere.resolve("copy.jsonl"));
        assertThat(toolgate("verify", copy.toString())).startsWith("1 ");
        edit(log(), lines -> lines.replaceAll(line -> line.replaceFirst(",\"policyVersion\":\"\\w+\"", "")));
        assertThat(verify()).startsWith("1 ");
        run(1);
        assertThat(verify()).startsWith("1 " + log() + ":1: ");
    }

    @Test
    void theCheckpointsAreProtectedToo() throws IOException {
        run(3);
        run(3);
        assertThat(edited(checkpoints(), lines -> lines.remove(0))).startsWith("1 " + checkpoints() + ":1: ");
        assertThat(edited(checkpoints(), lines -> lines.remove(1))).startsWith("1 " + checkpoints() + ":2: ");
        assertThat(edited(checkpoints(), lines -> lines.set(0, lines.get(0).replace("1111", "2222"))))
                .contains(":1: tampered: this checkpoint was changed");
    }

    @Test
    void aReleasedLogIsUnsignedAndCanBeCarriedOn() throws IOException {
        for (String name : List.of("decisions.jsonl", "decisions.jsonl.1")) {
            Files.copy(RELEASED.resolve(name), state.resolve(name));
        }
        Files.copy(RELEASED.resolve("decisions.jsonl"), state.resolve("run-1-1.jsonl"));
        assertThat(verify()).startsWith("0 " + log() + ": unsigned: 40 lines");
        run(3);
        assertThat(verify())
                .startsWith("0 ")
                .contains("3 lines signed", "unsigned: the first 40 lines", "run-1-1.jsonl: unsigned");
        assertThat(edited(log(), lines -> lines.remove(lines.size() - 3))).startsWith("1 ");
        for (int i = 0; i < 8; i++) {
            run(40);
            assertThat(verify()).startsWith("0 ");
        }
    }

    @Test
    void whatAFloodLeavesOfOtherCallersIsStillProtected() throws IOException {
        flood(1000);
        flood(300);
        Path oldest = Path.of(log() + ".3");
        assertThat(Files.readAllLines(oldest).get(0)).contains("\"seq\":1,");
        assertThat(verify()).startsWith("0 ");
        assertThat(edited(oldest, lines -> lines.remove(2))).startsWith("1 " + oldest + ":");
        assertThat(edited(oldest, lines -> lines.remove(0))).startsWith("1 " + oldest + ":1: ");
        assertThat(edited(oldest, lines -> lines.set(2, lines.get(2).replace("blocked", "mutated"))))
                .startsWith("1 " + oldest + ":3: ");
        assertThat(edited(oldest, List::clear)).startsWith("1 ");

        edit(oldest, lines -> lines.remove(2));
        flood(50);
        assertThat(oldest)
                .as("an edit is not signed by the next merge")
                .content()
                .doesNotContain("\"seq\":1,");
    }

    @Test
    void aCrashAtAnySignatureIsNotTampering() throws IOException {
        flood(200);
        for (String event : List.of("thin", "rotate", "expire")) {
            Signer dying = new Signer(state, () -> policy, List.of((signed, json) -> {
                if (signed.equals(event)) {
                    copyState();
                }
            }));
            try (DecisionLog log = DecisionLog.toFile(log(), SMALL, dying)) {
                IntStream.range(0, event.equals("expire") ? 3000 : 60)
                        .forEach(i -> log.accept(line(event.equals("expire") ? "10.0.1." + i % 200 : "10.0.0.2")));
            }
            DecisionLog.toFile(
                            elsewhere.resolve("decisions.jsonl"), SMALL, new Signer(elsewhere, () -> policy, List.of()))
                    .close();
            assertThat(elsewhere.resolve("decisions.checkpoints")).content().contains(event);
            assertThat(toolgate("verify", "--state=" + elsewhere))
                    .as(event)
                    .startsWith("0 ")
                    .contains("starts with no stop");
        }
    }

    @Test
    void logrotateWithSighupMayRemoveTheOldestFiles() throws IOException {
        try (DecisionLog log = open()) {
            for (int day = 1; day <= 3; day++) {
                write(log, 5);
                try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(dated(day)))) {
                    Files.copy(log(), out);
                }
                Files.delete(log());
                if (day == 2) {
                    write(log, 1);
                }
                log.reopen();
            }
            write(log, 2);
        }
        assertThat(verify()).startsWith("0 ").contains("18 lines signed");
        Files.delete(dated(2));
        assertThat(verify()).startsWith("1 ").contains("seq 6 to 10 are missing");
        Files.delete(dated(1));
        assertThat(verify()).startsWith("0 ").contains("removed 10 lines", "SIGHUP");
    }

    @Test
    void aFileThatIsRemovedUnderARunningGatewayIsMissed() throws IOException {
        try (DecisionLog log = open()) {
            write(log, 5);
            Files.delete(log());
            write(log, 1);
        }
        assertThat(verify()).startsWith("1 " + log() + ":1: tampered: the lines with seq 1 to 5 are missing");
    }

    @Test
    void gatewaysShareAChainAndItCanBeVerifiedAsTheyWrite() throws IOException {
        try (DecisionLog first = open()) {
            try (DecisionLog second = open()) {
                for (int i = 0; i < 600; i++) {
                    (i % 2 == 0 ? first : second).accept(line("10.0.1." + i % 200));
                    if (i % 50 == 49 && !sent.isEmpty()) {
                        assertThat(verify()).startsWith("0 ");
                    }
                }
            }
            write(first, 1);
            assertThat(verify()).startsWith("0 ").contains("does not end in a stop");
        }
        assertThat(verify()).startsWith("0 ");
        assertThat(Iterables.getLast(sent)).contains("\"seq\":601,");
    }

    @Test
    void lostLinesAndChangesOfPolicyAreOnRecord() throws IOException {
        try (DecisionLog log = open()) {
            policy = "2222222222222222";
            log.accept(JournalEntry.inMemory(("{" + "x".repeat(20_000) + "}\n").getBytes(UTF_8), new byte[0]));
        }
        assertThat(verify()).startsWith("0 ").contains("counted as lost: 1");
        assertThat(Files.readAllLines(checkpoints()))
                .isEqualTo(sent)
                .anyMatch(line -> line.matches(".*\"event\":\"policy\".*2222222222222222.*"));
    }

    @Test
    void aKeptCheckpointFindsWhatTheKeysHolderCutBackOrRewrote() throws IOException {
        run(5);
        byte[] earlierLog = Files.readAllBytes(log());
        byte[] earlierCheckpoints = Files.readAllBytes(checkpoints());
        run(5);
        // As a receiver may store it.
        String kept = "--checkpoint="
                + Files.writeString(
                        elsewhere.resolve("kept"),
                        "\uFEFF[" + Iterables.getLast(sent).replace(",\"", ",\r\n \"") + "]");
        assertThat(verify(kept)).startsWith("0 ").contains("kept checkpoints that agree: 1");

        Files.write(log(), earlierLog);
        Files.write(checkpoints(), earlierCheckpoints);
        assertThat(verify()).startsWith("0 ");
        assertThat(verify(kept)).startsWith("1 " + log() + ":6: ");
        run(5);
        assertThat(verify(kept)).startsWith("1 " + log() + ":10: ").contains("kept checkpoint");
        Files.delete(log());
        Files.delete(checkpoints());
        assertThat(verify(kept)).startsWith("1 ").contains("removed or replaced");
        Files.delete(state.resolve("log-key.pem"));
        run(10);
        assertThat(verify(kept)).startsWith("1 ").contains("the key was replaced");
    }

    @Test
    void capturedOutputIsVerifiedWithTheStateFolderOrWithKeptCheckpoints() throws IOException {
        Path captured = elsewhere.resolve("pod.log");
        try (OutputStream out = Files.newOutputStream(captured);
                DecisionLog log = DecisionLog.toStream(out, signer())) {
            out.write("INFO ready\n".getBytes(UTF_8));
            IntStream.range(0, 30).forEach(i -> log.accept(line("10.0.0.2")));
        }
        String[] offTheHost = {
            "verify",
            captured.toString(),
            "--key=" + state.resolve("log-key.pub"),
            "--checkpoint=" + Files.write(elsewhere.resolve("kept"), sent)
        };
        assertThat(verify()).startsWith("2 ").contains("went to standard output");
        assertThat(verify(captured.toString())).startsWith("0 ").contains("30 lines signed");
        assertThat(toolgate(offTheHost)).startsWith("0 ");
        edit(captured, lines -> lines.remove(30));
        assertThat(verify(captured.toString())).startsWith("1 " + captured + ":31: ");
        assertThat(toolgate(offTheHost)).startsWith("1 " + captured + ":31: ");
    }

    @Test
    void aCopyNeedsOnlyThePublicKeyAndBadInputExits2() throws IOException {
        assertThat(verify()).startsWith("2 ").contains("no decision log");
        run(3);
        Path copy = Files.writeString(
                elsewhere.resolve("decisions.jsonl"),
                "\uFEFF" + Files.readString(log()).replace("\n", "\r\n"));
        Files.copy(checkpoints(), elsewhere.resolve("decisions.checkpoints"));
        assertThat(toolgate("verify", copy.toString(), "--key=" + state.resolve("log-key.pub"), "--output=json"))
                .startsWith("0 {\"status\":\"whole\"");
        assertThat(toolgate("verify", copy.toString())).startsWith("2 ").contains("--key");
        assertThat(verify("--key=" + state.resolve("log-key.pem")))
                .startsWith("2 ")
                .contains("not an Ed25519 public key");
        assertThat(verify("--checkpoint=" + copy)).startsWith("2 ").contains(":1: not a checkpoint");
        assertThat(verify(state.resolve("typo.jsonl").toString()))
                .startsWith("2 ")
                .contains("no such file");
    }

    private void copyState() {
        try {
            MoreFiles.deleteDirectoryContents(elsewhere, RecursiveDeleteOption.ALLOW_INSECURE);
            for (Path file : MoreFiles.listFiles(state)) {
                Files.copy(file, elsewhere.resolve(file.getFileName()));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Follows the format's description, and none of its code. */
    private static void rehash(List<String> lines) {
        String prev = lines.get(0).replaceFirst(".*\"prev\":\"(\\w+)\".*", "$1");
        for (int i = 0; i < lines.size(); i++) {
            String text = lines.get(i).replaceFirst(",\"seq\".*", ",\"seq\":" + (i + 1) + ",\"prev\":\"" + prev + "\"");
            prev = Hashing.sha256().hashString(text, UTF_8).toString().substring(0, 32);
            lines.set(i, text + ",\"hash\":\"" + prev + "\"}");
        }
    }

    private Path log() {
        return state.resolve("decisions.jsonl");
    }

    private Path checkpoints() {
        return state.resolve("decisions.checkpoints");
    }

    private Path dated(int day) {
        return Path.of(log() + "-2026010" + day + ".gz");
    }

    private Signer signer() {
        return new Signer(state, () -> policy, List.of((event, json) -> sent.add(json)));
    }

    private DecisionLog open() throws IOException {
        return DecisionLog.toFile(log(), SMALL, signer());
    }

    private void run(int lines) throws IOException {
        try (DecisionLog log = open()) {
            IntStream.range(0, lines).forEach(i -> log.accept(line("10.0.1." + i % 200)));
        }
    }

    private void flood(int lines) throws IOException {
        try (DecisionLog log = open()) {
            IntStream.range(0, lines).forEach(i -> log.accept(line(i % 100 == 0 ? "10.0.0.3" : "10.0.0.2")));
        }
    }

    private void write(DecisionLog log, int lines) {
        IntStream.range(0, lines).forEach(i -> log.accept(line("10.0.0.2")));
        await().pollInterval(Duration.ofMillis(10))
                .ignoreExceptions()
                .until(() -> Files.readString(log()).contains("\"id\":\"" + next + "\""));
    }

    private JournalEntry line(String source) {
        String text =
                "{\"id\":\"%d\",\"source\":\"%s\",\"path\":\"/%s\",\"result\":\"blocked\",\"policyVersion\":\"%s\"}\n"
                        .formatted(++next, source, "x".repeat(150), policy);
        return JournalEntry.inMemory(text.getBytes(UTF_8), new byte[0]);
    }

    private static void edit(Path file, Consumer<List<String>> change) throws IOException {
        List<String> lines = new ArrayList<>(Files.readAllLines(file));
        change.accept(lines);
        Files.write(file, lines);
    }

    /** What verify says of the edit, which is then undone. */
    private String edited(Path file, Consumer<List<String>> change) throws IOException {
        byte[] before = Files.readAllBytes(file);
        edit(file, change);
        String said = verify();
        Files.write(file, before);
        return said;
    }

    private String verify(String... flags) {
        return toolgate(ObjectArrays.concat(new String[] {"verify", "--state=" + state}, flags, String.class));
    }

    /** The exit code, a space, and the output. */
    static String toolgate(String... arguments) {
        StringWriter text = new StringWriter();
        PrintWriter out = new PrintWriter(text, true);
        return Toolgate.run(List.of(arguments), Map.of(), out, out) + " " + text;
    }
}

package dev.toolgate.source;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Iterables;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import dev.toolgate.policy.Judged;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.policy.input.Request;
import dev.toolgate.proxy.http.LocalReply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Drives the polling with a clock of its own, and records every answer that a caller could have got. */
class FileSourceTest {
    private static final String OPEN = "open";
    private static final String POD = "{apiVersion: v1, kind: Pod, metadata: {name: a}, status: {podIP: 10.0.0.1}}\n";

    @TempDir
    Path folder;

    private FileSource source;
    private long now;
    private final List<String> answers = new ArrayList<>();

    @BeforeEach
    void writePod() throws IOException {
        write("pods.yml", POD);
    }

    @AfterEach
    void close() {
        if (source != null) {
            source.close();
        }
    }

    @Test
    void theWatcherPublishesAChangeAndSaysSo() throws Exception {
        start("one");
        AtomicInteger changes = new AtomicInteger();
        source.watch(changes::incrementAndGet);
        write("policy.yaml", blocking("three"));

        await().until(() -> changes.get() == 1);
        assertThat(answer()).isEqualTo("three");
    }

    @Test
    void startingFailsWithEveryErrorOfEveryPath() throws Exception {
        write("a.yaml", blocking("one") + "---\n" + POD);
        write("b.yaml", blocking("one").replace("name: p", "name: q").replace("body", "bodi"));
        write("c.json", "{");

        assertThatThrownBy(() -> open(folder, folder.resolve("missing")))
                .isInstanceOfSatisfying(
                        InvalidPolicyException.class,
                        e -> assertThat(e.getMessage().replace(folder + "/", "").lines())
                                .containsExactly(
                                        "b.yaml:7: spec.rules[0].actions.block.bodi: unknown field; did you mean body?",
                                        "c.json:1: not valid JSON at column 2: Unexpected end-of-input",
                                        "missing: no such file or folder",
                                        "pods.yml:1: metadata.name: Pod default/a is already defined at a.yaml:9"));
    }

    @Test
    void subfoldersAreReadOnceAndDroppingsNever() throws Exception {
        write("team/deep/policy.YAML", blocking("one"));
        for (String name : List.of("policy.yaml~", ".policy.yaml.swp", "#policy.yaml#", "README.md", ".git/x.json")) {
            write(name, "{ not a manifest");
        }
        Files.createSymbolicLink(folder.resolve(".#policy.yaml"), Path.of("user@host.1"));
        Files.createSymbolicLink(folder.resolve("team/loop"), folder);
        open(folder, folder.resolve("team/./deep/policy.YAML"));

        assertThat(source.health()).isEqualTo(new PolicyHealth(1, 0, 0, 0, 1, 0));
    }

    @Test
    void anEditorsRenameOpensNoGap() throws Exception {
        start("one");
        Files.move(folder.resolve("policy.yaml"), folder.resolve("policy.yaml~"));
        pass(1000);
        write("policy.yaml", blocking("two"));
        pass(2000);

        assertThat(answers).containsExactly("one", "two");
    }

    @Test
    void aHalfWrittenSaveOpensNoGap() throws Exception {
        start("one");
        String next = blocking("two");
        write("policy.yaml", "");
        pass(1000);
        write("policy.yaml", next.substring(0, next.indexOf("  rules")));
        pass(300);
        write("policy.yaml", next);
        pass(2000);

        assertThat(answers).containsExactly("one", "two");
    }

    @Test
    void aConfigMapVolumesSwapIsFollowed() throws Exception {
        write("..2026_01/policy.yaml", blocking("one"));
        Files.createSymbolicLink(folder.resolve("..data"), Path.of("..2026_01"));
        Files.createSymbolicLink(folder.resolve("policy.yaml"), Path.of("..data/policy.yaml"));
        open(folder);
        write("..2026_02/policy.yaml", blocking("two"));
        Files.move(
                Files.createSymbolicLink(folder.resolve("..data_tmp"), Path.of("..2026_02")),
                folder.resolve("..data"),
                ATOMIC_MOVE);
        pass(2000);

        assertThat(answers).containsExactly("one", "two");
        assertThat(source.health()).isEqualTo(new PolicyHealth(1, 0, 0, 0, 1, 0));
    }

    @Test
    void aFileThatIsReplacedWithoutPauseIsStillRead() throws Exception {
        start("one");
        for (int i = 0; i < 20; i++) {
            Files.move(write("draft", blocking("two")), folder.resolve("policy.yaml"), ATOMIC_MOVE);
            pass(100);
        }
        assertThat(answers).containsExactly("one", "two");
    }

    @Test
    void anObjectMovesBetweenFilesWithoutAGap() throws Exception {
        start("one");
        Files.delete(folder.resolve("policy.yaml"));
        pass(700);
        write("moved.yaml", blocking("two"));
        pass(600);

        assertThat(answers).containsExactly("one", "two");
        assertThat(source.health()).isEqualTo(new PolicyHealth(1, 0, 0, 0, 1, 0));
    }

    @Test
    void aDeletedFilesPolicyGoes() throws Exception {
        start("one");
        Files.delete(folder.resolve("policy.yaml"));
        pass(2000);

        assertThat(answers).containsExactly("one", OPEN);
    }

    @ParameterizedTest
    @CsvSource({
        "body, bodi, 0",
        "kind: SecurityProfile, kind: SecurityProfil, 0",
        "name: p, 'name: p, namspace: default', 0",
        "name: p, nam: p, 1",
        "kind:, knd:, 1",
        "'selector: {}', 'selector: {', 1"
    })
    void aBrokenEditLeavesTheLastGoodVersionUntilItIsMended(String right, String wrong, int invalidFiles)
            throws Exception {
        start("one");
        write("policy.yaml", blocking("two").replace(right, wrong));
        pass(2000);
        assertThat(source.health()).isEqualTo(new PolicyHealth(1, 1, 0, invalidFiles, 1, 0));

        write("policy.yaml", blocking("three"));
        pass(2000);
        assertThat(source.health()).isEqualTo(new PolicyHealth(1, 0, 0, 0, 1, 0));
        assertThat(answers).containsExactly("one", "three");
    }

    @Test
    void aSecondCopyLeavesTheFirstInForce() throws Exception {
        start("one");
        write("copy.yaml", blocking("two"));
        pass(2000);

        assertThat(answers).containsExactly("one");
        assertThat(source.health().stale()).isEqualTo(1);
    }

    @Test
    void aNewInvalidObjectClosesItsHostsUntilItIsGone() throws Exception {
        open(folder);
        write("policy.yaml", blocking("one").replace("body", "bodi"));
        pass(2000);
        assertThat(source.health()).isEqualTo(new PolicyHealth(0, 0, 1, 0, 1, 0));

        Files.delete(folder.resolve("policy.yaml"));
        pass(2000);
        assertThat(answers).containsExactly(OPEN, "503", OPEN);
    }

    @Test
    void aNewFileThatDoesNotParseChangesNothingAndHoldsNothingUp() throws Exception {
        start("one");
        write("new.yaml", "a: [");
        write("policy.yaml", blocking("two"));
        pass(2000);

        assertThat(answers).containsExactly("one", "two");
        assertThat(source.health()).isEqualTo(new PolicyHealth(1, 0, 0, 1, 1, 0));
    }

    @Test
    void aFolderThatDisappearsLeavesItsPolicyInForce() throws Exception {
        write("mount/policy.yaml", blocking("one"));
        open(folder.resolve("pods.yml"), folder.resolve("mount"));
        Files.move(folder.resolve("mount"), folder.resolve("gone"));
        pass(3000);
        assertThat(source.health().stale()).isEqualTo(1);

        Files.move(folder.resolve("gone"), folder.resolve("mount"));
        pass(2000);
        assertThat(source.health()).isEqualTo(new PolicyHealth(1, 0, 0, 0, 1, 0));
        assertThat(answers).containsExactly("one");
    }

    private static String blocking(String body) {
        return """
                apiVersion: agents.kruise.io/v1alpha1
                kind: SecurityProfile
                metadata: {name: p}
                spec:
                  selector: {}
                  rules:
                    - {name: r, match: [{domains: [a.test]}], actions: {block: {body: %s}}}
                """.formatted(body);
    }

    private void start(String body) throws Exception {
        write("policy.yaml", blocking(body));
        open(folder);
    }

    private void open(Path... paths) throws InvalidPolicyException {
        source = FileSource.open(
                List.of(paths), EngineOptions.DEFAULTS, new BlockedAddresses(List.of(), address -> false));
        answers.add(answer());
    }

    private Path write(String name, String text) throws IOException {
        Path file = folder.resolve(name);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, text);
    }

    private void pass(int millis) {
        for (int passed = 0; passed < millis; passed += 100) {
            now += Duration.ofMillis(100).toNanos();
            source.poll(now);
            if (!answer().equals(Iterables.getLast(answers))) {
                answers.add(answer());
            }
        }
    }

    private String answer() {
        LocalReply answer = Judged.of(
                        source.snapshot().policyFor(Addresses.parse("10.0.0.1")),
                        new Request("GET", "https", Authority.parse("a.test:443"), "/", Headers.of()),
                        Body.EMPTY)
                .answer();
        if (answer == null) {
            return OPEN;
        }
        return answer.status() == 403 ? answer.body() : String.valueOf(answer.status());
    }

    @Test
    void oneSwapThatRelabelsAPodAndRenamesItsProfileOpensNoGap() throws Exception {
        Files.delete(folder.resolve("pods.yml"));
        mount("one");
        Files.createSymbolicLink(folder.resolve("pods.yml"), Path.of("..data/pods.yml"));
        Files.createSymbolicLink(folder.resolve("policy.yaml"), Path.of("..data/policy.yaml"));
        open(folder);
        mount("two");
        pass(2000);

        assertThat(answers).containsExactly("one", "two");
    }

    @ParameterizedTest
    @CsvSource({"true", "false"})
    void filesSavedAMomentApartAreAppliedTogether(boolean podFirst) throws Exception {
        write("pods.yml", labelled("one"));
        write("policy.yaml", selecting("one"));
        open(folder);
        write(podFirst ? "pods.yml" : "policy.yaml", podFirst ? labelled("two") : selecting("two"));
        pass(300);
        write(podFirst ? "policy.yaml" : "pods.yml", podFirst ? selecting("two") : labelled("two"));
        pass(2000);

        assertThat(answers).containsExactly("one", "two");
    }

    @ParameterizedTest
    @CsvSource({"busy.yaml", "new-%d.yaml"})
    void filesThatNeverRestHoldNoOtherUp(String name) throws Exception {
        start("one");
        write("policy.yaml", blocking("two"));
        for (int i = 0; i < 40; i++) {
            write(name.formatted(i), "#".repeat(i + 1));
            pass(100);
        }
        assertThat(answers).containsExactly("one", "two");
    }

    @Test
    void aFailedReadIsRetriedThoughTheFileLooksTheSame() throws Exception {
        Set<Path> failing = new HashSet<>();
        try (PolicyFiles files = new PolicyFiles(List.of(folder), (file, stamp) -> {
            if (failing.contains(file)) {
                throw new IOException("Too many open files");
            }
            return FileScan.read(file, stamp);
        })) {
            failing.add(write("policy.yaml", blocking("one")));
            write("pods.yml", labelled("one"));
            assertThat(changesWithin(files, 2000))
                    .as("the Pod waits for its profile")
                    .isZero();
            assertThat(changesWithin(files, 10_000))
                    .as("the failure is published once")
                    .isOne();
            assertThat(files.versions().toString()).contains("Too many open files");

            failing.clear();
            assertThat(changesWithin(files, 1000)).isOne();
            assertThat(files.versions())
                    .hasSize(2)
                    .allMatch(version -> version.content().isValid());
        }
    }

    @Test
    void aLargeTreeIsScannedOnlyWhenItChangesOrAfterAPause() throws Exception {
        for (int i = 0; i < 500; i++) {
            write("team/" + i + ".yaml", "");
        }
        long second = Duration.ofSeconds(1).toNanos();
        try (FileScanner scanner = new FileScanner(List.of(folder.resolve("team")))) {
            scanner.scan(0);
            scanner.scan(0);
            assertThat(scanner.isDue(second / 2)).isFalse();
            assertThat(scanner.isDue(2 * second)).isTrue();

            write("team/7.yaml", POD);
            await().until(() -> scanner.isDue(0));
        }
    }

    @Test
    void aReloadPublishesEvenIfNothingSeemsChanged() throws Exception {
        start("one");
        AtomicInteger changes = new AtomicInteger();
        source.watch(changes::incrementAndGet);
        source.reload();

        await().until(() -> changes.get() == 1);
        assertThat(answer()).isEqualTo("one");
    }

    @Test
    void aSourceWhoseUpdateFailsIsNotReadyUntilOneSucceeds() throws Exception {
        start("one");
        AtomicInteger calls = new AtomicInteger();
        source.watch(() -> {
            if (calls.incrementAndGet() == 1) {
                throw new AssertionError("on purpose");
            }
        });
        source.reload();

        await().until(() -> source.whyNotReady().equals(Optional.of("toolgate-policy failed with AssertionError")));
        await().atMost(Duration.ofMinutes(1)).until(source::isReady);
        assertThat(calls).hasValue(2);
    }

    @Test
    void aWorkerSaysWhenItHasStalledOrStopped() throws Exception {
        Worker worker = new Worker("loader");
        Semaphore gate = new Semaphore(0);
        long later = System.nanoTime() + Worker.STALL.multipliedBy(100).toNanos();
        assertThat(worker.trouble(later)).isEmpty();
        worker.execute(gate::acquireUninterruptibly);
        await().until(gate::hasQueuedThreads);
        assertThat(worker.trouble(later).orElseThrow()).startsWith("loader has been stalled for ");

        gate.release();
        await().until(() -> worker.trouble(later).isEmpty());
        worker.close();
        assertThat(worker.trouble(later)).contains("loader has stopped");
    }

    private int changesWithin(PolicyFiles files, int millis) {
        int changes = 0;
        for (int passed = 0; passed < millis; passed += 100) {
            now += Duration.ofMillis(100).toNanos();
            changes += files.poll(now) ? 1 : 0;
        }
        return changes;
    }

    private void mount(String version) throws IOException {
        write(".." + version + "/pods.yml", labelled(version));
        write(".." + version + "/policy.yaml", selecting(version));
        Path link = Files.createSymbolicLink(folder.resolve("..data_tmp"), Path.of(".." + version));
        Files.move(link, folder.resolve("..data"), ATOMIC_MOVE);
    }

    private static String labelled(String app) {
        return POD.replace("name: a", "name: a, labels: {app: " + app + "}");
    }

    private static String selecting(String app) {
        return blocking(app)
                .replace("name: p", "name: " + app)
                .replace("selector: {}", "selector: {matchLabels: {app: " + app + "}}");
    }
}

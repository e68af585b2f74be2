package dev.toolgate.stage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;
import static org.awaitility.Awaitility.await;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.awaitility.core.ConditionTimeoutException;

/**
 * Another program, running beside a test. It sees only the environment it is given, so no proxy, trust store or
 * settings of the machine can reach it. Every wait has a limit, and every failure shows what the program printed.
 */
public final class Program implements Closeable {
    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final Path INSTALLED = Path.of(".peers/bin").toAbsolutePath();

    private final List<String> command;
    private final Path output;
    private final Path errors;
    private final Process process;

    /** The path of a program that {@code .ci/install} provides. */
    public static String installed(String name) {
        Path program = INSTALLED.resolve(name);
        assertThat(program).as("%s, which .ci/install provides", name).isExecutable();
        return program.toString();
    }

    /** Starts the command in the stage's folder, and stops it when the test ends. */
    public static Program start(Stage stage, Map<String, String> environment, List<String> command) throws IOException {
        return stage.keep(new Program(stage.folder(), environment, command));
    }

    /** Starts the command in a folder. The caller stops it. */
    public Program(Path folder, Map<String, String> environment, List<String> command) throws IOException {
        this.command = command;
        output = Files.createTempFile(folder, "program", ".out");
        errors = Files.createTempFile(folder, "program", ".err");
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectOutput(output.toFile())
                .redirectError(errors.toFile());
        builder.environment().clear();
        builder.environment().put("PATH", System.getenv("PATH"));
        builder.environment().put("HOME", folder.toString());
        builder.environment().putAll(environment);
        process = builder.start();
    }

    /** Waits for the program to end. */
    public int exitCode() throws InterruptedException {
        if (!process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
            fail("still running after %s: %s", PATIENCE, this);
        }
        return process.exitValue();
    }

    /** Waits for exit code 0, and returns the lines of standard output. */
    public List<String> succeeds() throws InterruptedException {
        assertThat(exitCode()).as("exit code of %s", this).isZero();
        return lines();
    }

    /** Waits for exit code 0, and returns standard output, which need not end in a line break. */
    public String output() throws InterruptedException {
        succeeds();
        return read(output).strip();
    }

    /** Waits for a line of standard output that starts with the word, and returns the rest of it. */
    public String awaitLine(String word) {
        try {
            await().pollInterval(Duration.ofMillis(20))
                    .atMost(PATIENCE)
                    .until(() -> !process.isAlive() || !lines(word).isEmpty());
        } catch (ConditionTimeoutException late) {
            fail("no line \"%s\" after %s: %s", word, PATIENCE, this);
        }
        List<String> found = lines(word);
        assertThat(found).as("lines \"%s\" of %s", word, this).isNotEmpty();
        return found.get(0);
    }

    /** The whole lines of standard output so far. */
    public List<String> lines() {
        String text = read(output);
        return text.substring(0, text.lastIndexOf('\n') + 1).lines().toList();
    }

    /** What follows the word, in each line so far that starts with it. */
    public List<String> lines(String word) {
        return lines().stream()
                .filter(line -> line.startsWith(word))
                .map(line -> line.substring(word.length()).strip())
                .toList();
    }

    /** Standard error so far. */
    public String errors() {
        return read(errors);
    }

    public ProcessHandle handle() {
        return process.toHandle();
    }

    @Override
    public void close() {
        List<ProcessHandle> descendants = process.descendants().toList();
        process.destroyForcibly().onExit().join();
        descendants.forEach(ProcessHandle::destroyForcibly);
    }

    @Override
    public String toString() {
        return String.join(" ", command) + "\n--- output\n" + read(output) + "--- errors\n" + read(errors);
    }

    private static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

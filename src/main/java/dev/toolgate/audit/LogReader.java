package dev.toolgate.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.toolgate.audit.chain.LogFiles;
import dev.toolgate.net.Text;
import dev.toolgate.policy.decision.DecisionRecord;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import tools.jackson.core.JacksonException;
import tools.jackson.core.exc.UnexpectedEndOfInputException;

/** Reads decision logs back, a record at a time. */
public final class LogReader {
    private LogReader() {}

    /**
     * Reads each log after the files rotated out of it, oldest first, and no file twice.
     *
     * @param warnings told of lines that are passed over
     */
    public static void read(List<Path> logs, Consumer<DecisionRecord> records, Consumer<String> warnings)
            throws IOException {
        Map<Path, Path> files = new LinkedHashMap<>();
        for (Path log : logs) {
            for (Path file : withPredecessors(log)) {
                files.putIfAbsent(Files.isRegularFile(file) ? file.toRealPath() : file, file);
            }
        }
        for (Path file : files.values()) {
            read(file, records, warnings);
        }
    }

    private static List<Path> withPredecessors(Path log) throws IOException {
        if (Files.isDirectory(log)) {
            throw new IOException(log + " is a folder; name the log in it, such as decisions.jsonl");
        }
        List<Path> files = new ArrayList<>();
        for (int age = LogFiles.COUNT - 1; age > 0 && Files.isRegularFile(log); age--) {
            Path older = LogFiles.aged(log.toRealPath(), age);
            if (Files.exists(older)) {
                files.add(older);
            }
        }
        files.add(log);
        return files;
    }

    private static void read(Path file, Consumer<DecisionRecord> records, Consumer<String> warnings)
            throws IOException {
        long number = 0;
        long foreign = 0;
        try (BufferedReader lines = new BufferedReader(new InputStreamReader(Files.newInputStream(file), UTF_8))) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                number++;
                // A container's output mixes the gateway's own messages with its decisions.
                if (!line.startsWith("{")) {
                    foreign += line.isBlank() ? 0 : 1;
                    continue;
                }
                DecisionRecord record;
                try {
                    record = LogLine.parse(line);
                } catch (UnexpectedEndOfInputException e) {
                    warnings.accept(file + ":" + number + ": passed over an unfinished record");
                    continue;
                } catch (JacksonException e) {
                    throw new IOException(file + ":" + number + ": not a decision: the line is not JSON", e);
                } catch (IllegalArgumentException | DateTimeException e) {
                    throw new IOException(
                            file + ":" + number + ": not a decision: " + Text.printable(String.valueOf(e.getMessage())),
                            e);
                }
                records.accept(record);
            }
        }
        if (foreign > 0) {
            warnings.accept(file + ": passed over " + foreign + " of " + number + " lines, which are not JSON objects");
        }
    }
}

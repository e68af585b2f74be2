package dev.toolgate.audit.chain;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;

/**
 * The signed list of the logs that a state folder had when its key was made, with their sizes. Any other log there must
 * be signed, so one that is stripped of every sign of it still cannot pass for an old one.
 */
final class UnsignedLogs {
    private static final String FILE = "unsigned-logs.json";

    private UnsignedLogs() {}

    static void record(Path state, LogKey.Private key) throws IOException {
        List<Path> files = LogFiles.list(state);
        Map<String, Object> sizes = new HashMap<>();
        for (Path file : files) {
            Path log = state.resolve(LogFiles.unrotated(LogFiles.name(file)));
            if (LogFiles.name(log).endsWith(LogFiles.LOG) && file.toFile().length() > 0) {
                sizes.merge(LogFiles.name(log), file.toFile().length(), (a, b) -> (Long) a + (Long) b);
            }
        }
        if (!sizes.isEmpty()) {
            LogFiles.replace(state.resolve(FILE), (SignedJson.sign(sizes, key).line() + "\n").getBytes(UTF_8));
        }
    }

    /** How many bytes each log had, by its name. */
    static ToLongFunction<String> read(Path state, LogKey key) throws IOException {
        Path file = state.resolve(FILE);
        SignedJson list = Files.exists(file) ? SignedJson.parse(new String(Files.readAllBytes(file), UTF_8)) : null;
        return list != null && list.isSignedBy(key) ? list::number : name -> 0;
    }
}

package dev.toolgate.audit.chain;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Iterables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Reads a checkpoints file, and checks each signature and that none is missing. */
final class Checkpoints {
    private Checkpoints() {}

    static List<String> linesOf(Path file) throws IOException {
        if (!Files.exists(file)) {
            return List.of();
        }
        if (Files.size(file) > 4L * CheckpointFile.MAX_BYTES) {
            throw new IOException(file + " is larger than any file of checkpoints");
        }
        return new String(Files.readAllBytes(file), UTF_8)
                .replace("\uFEFF", "")
                .lines()
                .toList();
    }

    static List<Checkpoint> verified(Path file, List<String> lines, LogKey key) throws Fault, IOException {
        List<Checkpoint> all = new ArrayList<>();
        for (String line : lines) {
            int at = all.size() + 1;
            SignedJson json = SignedJson.parse(line);
            if (json == null) {
                throw new Fault(file, at, "this line is not a checkpoint: it was changed, cut or inserted");
            }
            if (!json.isSignedBy(key)) {
                throw new Fault(
                        file,
                        at,
                        json.text("key").equals(key.id())
                                ? "this checkpoint was changed"
                                : "this checkpoint was not signed with the key " + key.id());
            }
            requireKnownVersion(file, json);
            Checkpoint next = new Checkpoint(json);
            Checkpoint before = Iterables.getLast(all, null);
            if (before != null && !next.prev().equals(before.hash())) {
                throw new Fault(file, at, "checkpoints before this one were removed, reordered or replaced");
            }
            if (next.foreign() > 0) {
                throw new Fault(
                        file,
                        at,
                        next.number() == 1
                                ? "the log already had chained lines, so its earlier checkpoints were removed"
                                : "no gateway wrote " + LineCheck.lines(next.foreign())
                                        + " that appeared in the log after seq "
                                        + (before == null ? 0 : before.head().seq()));
            }
            all.add(next);
        }
        if (!all.isEmpty() && all.get(0).number() > all.get(all.size() - 1).oldest()) {
            throw new Fault(file, 1, "checkpoints before this one were removed");
        }
        return all;
    }

    static void requireKnownVersion(Path file, SignedJson json) throws IOException {
        if (json.number("version") != SignedJson.VERSION) {
            throw new IOException(file + " is from a later Toolgate: it has format version " + json.number("version"));
        }
    }
}

package dev.toolgate.audit.chain;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Iterables;
import dev.toolgate.audit.chain.Checkpoint.Event;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Finds the logs to verify, and joins each with its key, its checkpoints and those that were kept elsewhere. */
public final class Verifier {
    /** Of a checkpoint that was kept elsewhere, only what is compared. */
    private record Kept(Link head, long number, String prev, String time) {}

    /** The kept checkpoints of one log. */
    private static final class KeptLog {
        final List<Kept> all = new ArrayList<>();
        final Path source;
        Checkpoint newest;
        boolean isUsed;

        KeptLog(Path source, Checkpoint first) {
            this.source = source;
            this.newest = first;
        }

        void add(Checkpoint one) {
            all.add(new Kept(one.head(), one.number(), one.prev(), one.time()));
            if (one.number() > newest.number()
                    || (one.number() == newest.number()
                            && one.head().seq() > newest.head().seq())) {
                newest = one;
            }
        }
    }

    private final Path state;
    private final @Nullable LogKey key;
    private final boolean isKeyGiven;
    private final ToLongFunction<String> unsignedBytes;
    private final Map<String, KeptLog> kept = new TreeMap<>();

    /** @param keyFile null for the one in {@code state}, if it has one */
    public Verifier(Path state, @Nullable Path keyFile) throws IOException {
        this.state = state;
        isKeyGiven = keyFile != null;
        boolean signs = Files.exists(state.resolve(LogKey.FILE)) || Files.exists(state.resolve(LogKey.Private.FILE));
        key = isKeyGiven || signs ? LogKey.read(requireNonNullElse(keyFile, state.resolve(LogKey.FILE))) : null;
        unsignedBytes = key == null ? name -> Long.MAX_VALUE : UnsignedLogs.read(state, key);
    }

    /**
     * Tells of each log as it is done.
     *
     * @param logs empty for all in the state folder
     * @param keptFiles checkpoints that were kept elsewhere
     */
    public void verify(List<Path> logs, List<Path> keptFiles, Consumer<Finding> findings) throws IOException {
        List<Path> chosen = logs.isEmpty() ? inState() : given(logs);
        if (chosen.isEmpty() && keptFiles.isEmpty()) {
            throw new IOException("there is no decision log in " + state + "; if it is elsewhere, name it");
        }
        for (Path file : keptFiles) {
            keep(file, findings);
        }
        for (Path path : chosen) {
            try (OpenLog log = OpenLog.of(path)) {
                findings.accept(verify(log));
            } catch (Fault e) {
                findings.accept(e.finding());
            }
        }
        boolean anyUsed = kept.values().stream().anyMatch(log -> log.isUsed);
        for (KeptLog log : kept.values()) {
            String name = log.newest.file();
            boolean isMeant = !anyUsed
                    || (logs.isEmpty()
                            ? !name.equals(Checkpoint.STREAM)
                            : chosen.stream()
                                    .anyMatch(path -> LogFiles.name(path).equals(name)));
            if (!log.isUsed) {
                findings.accept(new Finding(
                        isMeant ? Finding.Status.TAMPERED : Finding.Status.SKIPPED,
                        log.source,
                        0,
                        "it has checkpoints of " + name + " (log " + log.newest.log() + "), which "
                                + (isMeant ? "was removed or replaced, or is elsewhere" : "was not named"),
                        List.of()));
            }
        }
    }

    /** A log counts even if only its rotated files or its checkpoints are left. */
    private List<Path> inState() throws IOException {
        Set<Path> logs = new TreeSet<>();
        for (Path file : LogFiles.list(state)) {
            String name = LogFiles.unrotated(LogFiles.name(file));
            if (name.endsWith(LogFiles.LOG) || name.endsWith(LogFiles.CHECKPOINTS)) {
                logs.add(logOf(file));
            }
        }
        return List.copyOf(logs);
    }

    private static List<Path> given(List<Path> files) throws IOException {
        Set<Path> logs = new LinkedHashSet<>();
        for (Path file : files) {
            if (!Files.exists(file) && !Files.exists(LogFiles.checkpoints(file))) {
                throw new NoSuchFileException(file.toString());
            }
            if (Files.exists(file) && !Files.isRegularFile(file)) {
                throw new IOException(file + " is not a file; a folder goes with --state");
            }
            // A gateway follows a link, and keeps the other files beside its target.
            logs.add(logOf(Files.isSymbolicLink(file) ? file.toRealPath() : file));
        }
        return List.copyOf(logs);
    }

    /** The log that a file belongs to. */
    private static Path logOf(Path file) throws IOException {
        String name = LogFiles.name(file);
        if (name.endsWith(LogFiles.CHECKPOINTS)) {
            Path bare = file.resolveSibling(name.substring(0, name.length() - LogFiles.CHECKPOINTS.length()));
            return Files.isRegularFile(bare) ? bare : file.resolveSibling(LogFiles.name(bare) + LogFiles.LOG);
        }
        Path log = file.resolveSibling(LogFiles.unrotated(name));
        return !Files.exists(LogFiles.checkpoints(file))
                        && (LogFiles.name(log).endsWith(LogFiles.LOG) || Files.exists(LogFiles.checkpoints(log)))
                ? log
                : file;
    }

    private void keep(Path file, Consumer<Finding> findings) throws IOException {
        LogKey known = requireKey();
        long others = 0;
        long own = 0;
        try (SignedJson.Reader reader = new SignedJson.Reader(file)) {
            for (SignedJson json = reader.next(); json != null; json = reader.next()) {
                if (!json.text("key").equals(known.id())) {
                    others++;
                    continue;
                }
                if (!json.isSignedBy(known)) {
                    findings.accept(new Fault(file, reader.line(), "this checkpoint was changed").finding());
                    return;
                }
                Checkpoints.requireKnownVersion(file, json);
                Checkpoint one = new Checkpoint(json);
                kept.computeIfAbsent(one.log(), id -> new KeptLog(file, one)).add(one);
                own++;
            }
        }
        if (own + others == 0) {
            throw new IOException(file + " holds no checkpoint");
        }
        // Unless the key was kept elsewhere too, another gateway's checkpoints look the same as a key that was
        // replaced.
        if (others > 0) {
            boolean isTrusted = isKeyGiven && own > 0;
            findings.accept(new Finding(
                    isTrusted ? Finding.Status.SKIPPED : Finding.Status.TAMPERED,
                    file,
                    0,
                    others + " of its checkpoints were not signed with the key " + known.id()
                            + (isTrusted
                                    ? ""
                                    : ": the key was replaced, or they are another gateway's (then give --key)"),
                    List.of()));
        }
    }

    private LogKey requireKey() throws IOException {
        if (key == null) {
            throw new IOException("there is no " + LogKey.FILE + " in " + state + "; give the public key with --key");
        }
        return key;
    }

    private Finding verify(OpenLog log) throws Fault, IOException {
        Path file = LogFiles.checkpoints(log.path);
        List<String> lines = log.checkpoints();
        // Captured output has no checkpoints beside it. Its first line holds the id that they are filed under.
        ChainFields first = lines.isEmpty() ? log.firstSigned() : null;
        String id = first != null && first.seq() == 1 && first.prev().matches("[0-9a-f]+") ? first.prev() : "";
        if (!id.isEmpty() && Files.exists(Chain.streamCheckpoints(state, id))) {
            file = Chain.streamCheckpoints(state, id);
            lines = Checkpoints.linesOf(file);
        }
        List<Checkpoint> own = lines.isEmpty() ? List.of() : Checkpoints.verified(file, lines, requireKey());
        Checkpoint newest = Iterables.getLast(own, null);
        KeptLog elsewhere = kept.get(newest == null ? id : newest.log());
        if (elsewhere != null) {
            elsewhere.isUsed = true;
            newest = newest == null && elsewhere.newest.file().equals(Checkpoint.STREAM) ? elsewhere.newest : newest;
        }
        if (newest != null
                && newest.file().equals(Checkpoint.STREAM)
                && log.parts().isEmpty()) {
            return new Finding(
                    Finding.Status.SKIPPED,
                    file,
                    0,
                    "its lines went to standard output; name a file that captured them",
                    List.of());
        }
        if (newest != null
                && !newest.file().equals(Checkpoint.STREAM)
                && isInState(log.path)
                && !newest.file().equals(LogFiles.name(log.path))) {
            throw new Fault(file, own.size(), "these are the checkpoints of another log, " + newest.file());
        }

        List<LineCheck.Anchor> anchors = new ArrayList<>();
        for (int i = 0; i < own.size(); i++) {
            anchors.add(new LineCheck.Anchor(own.get(i).head(), file + ":" + (i + 1)));
        }
        List<Kept> copies = elsewhere == null ? List.of() : elsewhere.all;
        copies.forEach(one -> anchors.add(new LineCheck.Anchor(one.head(), "the kept checkpoint of " + one.time())));
        anchors.sort(Comparator.comparingLong(anchor -> anchor.link().seq()));

        Finding found = new LineCheck(newest, new ArrayDeque<>(anchors), fileEnds(own), unsignedLimit(log.path, newest))
                .run(log);
        compare(file, own, copies);
        List<String> notes = new ArrayList<>(found.notes());
        if (newest != null) {
            notes.addAll(history(own, newest));
        }
        if (!copies.isEmpty()) {
            long expired = newest == null
                    ? 0
                    : Math.max(newest.extent().expired(), newest.extent().moved());
            long old = copies.stream()
                    .filter(one -> expired > 0 && one.head().seq() <= expired)
                    .count();
            notes.add("kept checkpoints that agree: " + (copies.size() - old)
                    + (old > 0 ? "; of lines that rotation may have removed: " + old : ""));
        }
        return new Finding(found.status(), found.file(), 0, found.message(), notes);
    }

    /** Whether the gateway itself gave it its name and place, so that it is not a copy. */
    private boolean isInState(Path log) throws IOException {
        return Files.exists(state.resolve(LogKey.Private.FILE))
                && LogFiles.name(log).endsWith(LogFiles.LOG)
                && Files.isSameFile(LogFiles.folder(log), state);
    }

    private long unsignedLimit(Path log, @Nullable Checkpoint newest) throws IOException {
        long listed = unsignedBytes.applyAsLong(LogFiles.name(log));
        return newest == null
                ? listed
                : Math.min(newest.extent().unsignedBytes(), isInState(log) ? listed : Long.MAX_VALUE);
    }

    private static LongPredicate fileEnds(List<Checkpoint> all) {
        Set<Long> ends = new HashSet<>();
        for (Checkpoint one : all) {
            ends.add(one.extent().expired());
            one.extent().ends().forEach(end -> ends.add(end.seq()));
        }
        // Of the time before the oldest checkpoint that is left, only the ends that Toolgate's own rotation needs are
        // known.
        long forgotten = all.isEmpty() || all.get(0).number() == 1
                ? 0
                : Math.min(
                        all.get(0).head().seq(),
                        all.get(all.size() - 1).extent().moved());
        return seq -> seq < forgotten || ends.contains(seq);
    }

    /** The lines may be whole, and a start, a stop or a change of policy still have been taken out. */
    private static void compare(Path file, List<Checkpoint> own, List<Kept> copies) throws Fault {
        for (Kept copy : own.isEmpty() ? List.<Kept>of() : copies) {
            long index = copy.number() - own.get(0).number();
            if (index >= own.size()) {
                throw new Fault(
                        file,
                        own.size() + 1,
                        "the checkpoints were cut back: the kept one of " + copy.time() + " is missing");
            }
            if (index >= 0 && !own.get((int) index).prev().equals(copy.prev())) {
                throw new Fault(
                        file,
                        index + 1,
                        "checkpoints before this one were rewritten: they do not match the kept one of " + copy.time());
            }
        }
    }

    private static List<String> history(List<Checkpoint> all, Checkpoint newest) {
        List<String> notes = new ArrayList<>();
        long recovered =
                all.stream().mapToLong(one -> one.json().number("recovered")).sum();
        long adopted = all.stream().mapToLong(Checkpoint::adopted).sum();

        if (newest.lost() > 0) {
            notes.add("decisions that the gateway could not write, and counted as lost: " + newest.lost());
        }
        if (recovered > 0) {
            notes.add("recovered from the journal after a crash: " + LineCheck.lines(recovered));
        }
        if (adopted > 0) {
            notes.add("signed only by a later start, after a crash or a takeover: " + LineCheck.lines(adopted));
        }
        all.stream()
                .filter(one -> one.is(Event.VANISH)
                        && one.head().seq() > newest.extent().moved())
                .reduce((earlier, later) -> later)
                .ifPresent(
                        one -> notes.add("its file was found moved or emptied at " + one.time() + ", with no SIGHUP"));
        if (!newest.is(Event.STOP)) {
            notes.add("it does not end in a stop, so its gateway is running or was killed; what came after "
                    + newest.time() + " is not covered");
        } else if (newest.running() > 0) {
            notes.add("starts with no stop, of gateways that were killed or are still running: " + newest.running());
        }
        return notes;
    }
}

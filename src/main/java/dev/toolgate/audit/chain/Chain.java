package dev.toolgate.audit.chain;

import static java.util.Objects.requireNonNull;

import dev.toolgate.audit.chain.Checkpoint.Event;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The writer's side of one log's chain: where it has got to, and the checkpoints that are owed. Whoever changes it holds
 * the log's lock, and has called {@link #catchUp} since taking that, as other processes may have written meanwhile.
 *
 * <p>A checkpoint that cannot be signed or written holds nothing up. It waits for the next try.
 */
public final class Chain {
    /** The most lines that go by without a checkpoint, give or take one write. */
    static final int LINES = 10_000;

    private static final Logger LOG = LoggerFactory.getLogger(Chain.class);
    private static final Duration INTERVAL = Duration.ofSeconds(1);
    private static final Duration SIGHUP_WITHIN = Duration.ofMinutes(1);
    private static final int MAX_OWED = 1000;

    private record Owed(Event event, Instant time, Map<String, Object> details) {}

    private final Signer signer;
    private final @Nullable Path log;
    private final int maxFileBytes;
    private final Queue<Owed> owed = new ArrayDeque<>();

    private @Nullable CheckpointFile file;
    private String id = "";
    private Link head = new Link(0, "");
    private Extent extent = new Extent(List.of(), 0, null, 0, 0);

    /** The newest checkpoint that is known, and whether the file still ends in it. */
    private @Nullable Checkpoint last;

    private boolean isLastInFile;

    /** Why the file could not be read. Nothing is added to it then, as that could fork it. */
    private @Nullable IOException unread;

    /** The {@code seq} of the checkpoint before {@link #last}, as far as it is known. */
    private long settled;

    private String policyVersion = "";
    private boolean hasStarted;
    private long adopted;
    private long lostSeen;
    private long lostSigned;
    private long vanished;
    private long vanishedAt;
    private long nextTry = System.nanoTime();
    private boolean failing;

    /** @param log null for standard output */
    Chain(Signer signer, @Nullable Path log, int maxFileBytes) {
        this.signer = signer;
        this.log = log;
        this.maxFileBytes = maxFileBytes;
    }

    // These only note what is owed, and need no lock on the log.

    public synchronized void started() {
        policyVersion = signer.policyVersion();
        owe(Event.START, Map.of("policyVersion", policyVersion));
    }

    public synchronized void stopped() {
        owe(Event.STOP, Map.of());
    }

    public synchronized void recovered(long lines) {
        owe(Event.RECOVER, Map.of("recovered", lines));
    }

    /** Whether there is anything to {@link #sign} now. {@code lost} is how many decisions this process has lost. */
    public synchronized boolean isDue(long lost) {
        String version = signer.policyVersion();
        if (!version.equals(policyVersion)) {
            policyVersion = version;
            owe(Event.POLICY, Map.of("policyVersion", version));
        }
        lostSeen = lost;
        return (!owed.isEmpty() && !failing) || (System.nanoTime() - nextTry >= 0 && (!owed.isEmpty() || isBehind()));
    }

    private boolean isBehind() {
        return head.seq() > signedSeq() || lostSeen > lostSigned;
    }

    private long signedSeq() {
        return last == null ? 0 : last.head().seq();
    }

    private void owe(Event event, Map<String, Object> details) {
        if (owed.size() < MAX_OWED) {
            owed.add(new Owed(event, Instant.now(), details));
        }
    }

    /**
     * Finds the end of the chain: the furthest that this process, the last checkpoint or the log itself knows. So lines that
     * someone has cut off leave a gap.
     *
     * @param current the log's current file; null for standard output
     */
    public synchronized void catchUp(@Nullable FileChannel current) throws IOException {
        boolean isFirst = file == null;
        if (file == null) {
            id = HexFormat.of().formatHex(LogKey.random(Hashes.LENGTH / 2));
            head = new Link(0, id);
            file = new CheckpointFile(
                    log == null ? streamCheckpoints(signer.state(), id) : LogFiles.checkpoints(log), maxFileBytes);
        }
        readLast(file);
        if (log == null || current == null) {
            return;
        }
        if (isFirst && last == null) {
            extent = new Extent(List.of(), 0, null, 0, LogFiles.size(log, LogFiles.rotated(log)));
        }
        if (current.size() > 0) {
            adopt(ChainFields.last(current));
        } else if (last != null) {
            // Another process's newest lines may have gone with the file.
            for (Path rotated : LogFiles.rotated(log)) {
                adopt(Files.isRegularFile(rotated) && Files.isReadable(rotated) ? ChainFields.last(rotated) : null);
            }
            if (head.seq() > extent.end(1)) {
                vanished = isFirst ? 0 : head.seq();
                vanishedAt = System.nanoTime();
                sign(Event.VANISH, extent.rotatedAt(head));
            }
        }
    }

    static Path streamCheckpoints(Path state, String id) {
        return state.resolve("stdout-" + id + LogFiles.CHECKPOINTS);
    }

    private void readLast(CheckpointFile from) {
        try {
            unread = null;
            String line = from.lastLine();
            isLastInFile = last != null && line.equals(last.json().line());
            SignedJson json = isLastInFile || line.isEmpty() ? null : SignedJson.parse(line);
            if (json != null && json.isSignedBy(signer.key().publicKey())) {
                follow(new Checkpoint(json));
            }
        } catch (IOException e) {
            unread = e;
            failed(e);
        }
    }

    /** Takes up what another process has signed, unless it is older than what is known. */
    private void follow(Checkpoint theirs) throws IOException {
        if (last != null
                && (!theirs.log().equals(id)
                        || theirs.number() < last.number()
                        || theirs.head().seq() < signedSeq())) {
            return;
        }
        if (last == null || theirs.number() > last.number()) {
            settled = theirs.head().seq();
        }
        last = theirs;
        isLastInFile = true;
        id = theirs.log();
        extent = theirs.extent();
        head = theirs.head().seq() >= head.seq() ? theirs.head() : head;
        adopted = 0;
        if (log != null) {
            finishExpiry(log, theirs);
        }
    }

    /** An expiry is signed before it is done, so a crash in between leaves it to whoever comes next. */
    private void finishExpiry(Path of, Checkpoint newest) throws IOException {
        Path oldest = LogFiles.aged(of, LogFiles.COUNT - 1);
        if (newest.is(Event.THIN) && Files.exists(LogFiles.draft(of))) {
            Files.move(LogFiles.draft(of), oldest, StandardCopyOption.ATOMIC_MOVE);
        }
        if (newest.is(Event.THIN) || newest.is(Event.EXPIRE)) {
            Path spent = newest.is(Event.THIN) ? LogFiles.aged(of, LogFiles.COUNT - 2) : oldest;
            ChainFields end = ChainFields.last(spent);
            if (end != null && end.seq() == extent.expired()) {
                Files.delete(spent);
            }
        }
    }

    private void adopt(@Nullable ChainFields found) {
        if (found != null && found.seq() > head.seq()) {
            adopted += found.seq() - head.seq();
            head = found.link();
        }
    }

    /**
     * For the next lines, which count once they are {@link #written}. They would look forged unless the checkpoints show
     * that someone is writing, so this throws if the disk has no room to show that.
     */
    public synchronized ChainedLines nextLines() throws IOException {
        boolean isClosed = last == null || last.is(Event.STOP);
        if (isClosed && owed.isEmpty()) {
            owe(Event.CHECKPOINT, Map.of());
        }
        boolean mustSign = isClosed || (!owed.isEmpty() && owed.element().event() == Event.START);
        try {
            if (mustSign || !failing) {
                writeOwed();
            }
        } catch (IOException e) {
            failed(e);
            if (mustSign && log != null && LogFiles.folder(log).toFile().getUsableSpace() == 0) {
                throw e;
            }
        }
        return new ChainedLines(head);
    }

    public synchronized void written(ChainedLines lines) {
        head = lines.head();
        if (head.seq() - signedSeq() >= LINES && !failing) {
            sign();
        }
    }

    /** Signs what is owed, and the lines so far. */
    public synchronized void sign() {
        if (owed.isEmpty() && isBehind()) {
            owe(Event.CHECKPOINT, Map.of());
        }
        tryOwed();
    }

    /** The current file is about to become {@code .1}. */
    public synchronized void rotating() {
        sign(Event.ROTATE, extent.rotatedAt(head));
    }

    /** The files of that age and older are about to be removed. */
    public synchronized void expiring(int age) {
        sign(Event.EXPIRE, extent.expiredFrom(age));
    }

    public synchronized Thinning thinning() {
        return new Thinning(extent);
    }

    /** The draft is about to replace the two oldest files. Throws if they had been tampered with. */
    public synchronized void thinned(Thinning merge) throws IOException {
        sign(Event.THIN, merge.after());
    }

    /** SIGHUP has come. If the file has just vanished, then another tool has rotated it, and may remove it in time. */
    public synchronized void reopened() {
        if (vanished > extent.moved() && System.nanoTime() - vanishedAt < SIGHUP_WITHIN.toNanos()) {
            sign(Event.REOPEN, extent.movedThrough(vanished));
        }
    }

    private void sign(Event event, Extent next) {
        extent = next;
        owe(event, Map.of());
        tryOwed();
    }

    private void tryOwed() {
        try {
            writeOwed();
        } catch (IOException e) {
            failed(e);
        }
    }

    private void writeOwed() throws IOException {
        for (; !owed.isEmpty(); owed.remove()) {
            write(requireNonNull(file), owed.element());
            failing = false;
            nextTry = System.nanoTime() + INTERVAL.toNanos();
        }
    }

    /** Says once that signing has failed, and puts off the next try. */
    public synchronized void failed(IOException failure) {
        if (!failing) {
            LOG.error("Cannot sign the decision log in {}; trying again every second: {}", file, failure.toString());
        }
        failing = true;
        nextTry = System.nanoTime() + INTERVAL.toNanos();
    }

    /** A plain checkpoint takes the place of the one before, so the file grows with lines and events, not with time. */
    private void write(CheckpointFile to, Owed what) throws IOException {
        if (unread != null) {
            throw unread;
        }
        Checkpoint before = last;
        boolean replacing = before != null
                && isLastInFile
                && before.is(Event.CHECKPOINT)
                && before.foreign() == 0
                && what.event() == Event.CHECKPOINT
                && signedSeq() - settled < LINES;
        long number = before == null ? 1 : before.number() + (replacing ? 0 : 1);
        long keep = replacing ? 0 : to.linesToKeep();

        Map<String, Object> fields = new HashMap<>(what.details());
        extent.putIn(fields);
        fields.put("event", what.event().code);
        fields.put("time", what.time().truncatedTo(ChronoUnit.MILLIS).toString());
        fields.put("pid", ProcessHandle.current().pid());
        fields.put("log", id);
        fields.put("file", log == null ? Checkpoint.STREAM : LogFiles.name(log));
        fields.put("number", number);
        fields.put("prev", before == null ? "" : replacing ? before.prev() : before.hash());
        fields.put("oldest", Math.max(before == null ? 1 : before.oldest(), keep > 0 ? number - keep + 1 : 0));
        fields.put("hash", head.hash());
        fields.put("lost", (before == null ? 0 : before.lost()) + lostSeen - lostSigned);
        long running = before == null ? 0 : before.running();
        fields.put("running", running + (what.event() == Event.START ? 1 : what.event() == Event.STOP ? -1 : 0));
        boolean othersMayWrite = before != null && !before.is(Event.STOP) && running > (hasStarted ? 1 : 0);
        fields.put("foreign", othersMayWrite ? 0 : adopted);
        fields.put("adopted", othersMayWrite && what.event() == Event.START ? adopted : 0);
        fields.values().removeAll(List.of(0L, ""));
        fields.put("seq", head.seq());
        SignedJson json = SignedJson.sign(fields, signer.key());

        to.write(json.line(), replacing);
        settled = replacing ? settled : signedSeq();
        last = new Checkpoint(json);
        isLastInFile = true;
        adopted = 0;
        hasStarted |= what.event() == Event.START;
        lostSigned = lostSeen;
        signer.tell(what.event().code, json.line());
        if (keep > 0) {
            to.keepNewest(keep);
        }
    }
}

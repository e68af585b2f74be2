package dev.toolgate.audit.chain;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** Walks one log's lines, oldest first, and stops at the first that does not fit the chain or the checkpoints. */
final class LineCheck {
    /** What a checkpoint says of one line. */
    record Anchor(Link link, String source) {}

    private final Hashes hashes = new Hashes();
    private final @Nullable Checkpoint newest;
    private final Extent extent;
    private final Queue<Anchor> anchors;
    private final LongPredicate endsAFile;
    private final List<String> notes = new ArrayList<>();
    private long unsignedBytesLeft;
    private final boolean mayBeUnsigned;

    private @Nullable Link last;
    private boolean isLastSigned;
    private long signedThrough;
    private boolean sawThinned;
    private long signed;
    private long unsigned;
    private long foreign;

    /**
     * @param newest the log's last checkpoint; null if it has none
     * @param anchors in the order of their lines
     * @param endsAFile whether a file was rotated after that {@code seq}
     * @param unsignedBytes the most that may come before the first signed line
     */
    LineCheck(@Nullable Checkpoint newest, Queue<Anchor> anchors, LongPredicate endsAFile, long unsignedBytes) {
        this.newest = newest;
        this.extent = newest == null ? new Extent(List.of(), 0, null, 0, 0) : newest.extent();
        this.anchors = anchors;
        this.endsAFile = endsAFile;
        this.unsignedBytesLeft = unsignedBytes;
        this.mayBeUnsigned = unsignedBytes > 0;
    }

    Finding run(OpenLog log) throws Fault, IOException {
        long required =
                anchors.stream().mapToLong(anchor -> anchor.link().seq()).max().orElse(0);
        long end = 0;
        for (OpenLog.Part part : log.parts()) {
            long lines = read(part, part.path().equals(log.path));
            end = part.path().equals(log.path) ? lines : 0;
        }
        if (required > lastSeq() && !mayResumeAfter(required)) {
            throw new Fault(
                    log.path,
                    end + 1,
                    missing(required) + " from the end of the log: it was cut off, or a file was removed");
        }
        Extent.Thinned thinned = extent.thinned();
        if (thinned != null && !sawThinned && extent.moved() < extent.expired()) {
            throw new Fault(
                    LogFiles.aged(log.path, LogFiles.COUNT - 1),
                    1,
                    "this file, of " + lines(thinned.lines()) + ", was removed");
        }
        return finding(log.path);
    }

    private long read(OpenLog.Part part, boolean isCurrent) throws Fault, IOException {
        LogFile file = part.read();
        Extent.Thinned expected = extent.thinned();
        ThinnedLines thinned = null;
        boolean isFirst = true;
        while (file.nextLine()) {
            ChainFields line = file.fields();
            if (line == null) {
                unchained(file, part.isOwn(), isCurrent);
                continue;
            }
            if (newest == null) {
                throw new Fault(file.path, file.number, "this line is of a signed log, whose checkpoints are missing");
            }
            if (!line.fit(file.bytes, file.from, file.to, hashes)) {
                throw new Fault(file.path, file.number, "this line was changed");
            }
            if (isFirst && expected != null && line.hash().equals(expected.first())) {
                thinned = new ThinnedLines();
            }
            follow(line, file, isFirst, thinned != null);
            isFirst = false;
            if (thinned != null) {
                thinned.add(line);
            }
        }
        if (thinned != null && expected != null) {
            Extent.Thinned found = requireNonNull(thinned.finish());
            if (!found.equals(expected)) {
                throw new Fault(
                        file.path,
                        1,
                        "lines of this file were removed, added or rewritten: rotation left it " + expected.lines()
                                + ", and it has " + found.lines());
            }
            sawThinned = true;
            isLastSigned = true;
        }
        return file.number;
    }

    private void unchained(LogFile file, boolean isOwn, boolean isCurrent) throws Fault {
        boolean isObject = file.from < file.to && file.bytes[file.from] == '{';
        if (newest != null && newest.file().equals(Checkpoint.STREAM) && !isObject) {
            foreign++; // a container's output mixes the gateway's own messages with its decisions
            return;
        }
        if (isCurrent
                && !file.hasLineEnd
                && isObject
                && (newest == null
                        ? mayBeUnsigned
                        : !newest.is(Checkpoint.Event.STOP)
                                && lastSeq() >= newest.head().seq())) {
            notes.add("it ends in an unfinished line, as a crash leaves");
            return;
        }
        unsignedBytesLeft -= isOwn ? file.to - file.from : 0;
        // Only a Toolgate that signs writes policyVersion.
        if (last != null
                || !mayBeUnsigned
                || unsignedBytesLeft < 0
                || file.text().contains(",\"policyVersion\":\"")) {
            throw new Fault(
                    file.path,
                    file.number,
                    file.hasLineEnd || !isObject
                            ? "this line is unsigned, in a log that should be signed: it was inserted, or its seq, prev and hash were removed"
                            : "this line was cut off");
        }
        unsigned++;
    }

    private void follow(ChainFields line, LogFile file, boolean isFirst, boolean isThinned) throws Fault {
        long before = line.seq() - 1;
        if (before < lastSeq()) {
            throw new Fault(
                    file.path,
                    file.number,
                    "this line is repeated or out of order: it has seq " + line.seq() + ", after " + lastSeq());
        }
        if (before > lastSeq()
                && !(isThinned ? !isFirst || last == null || isLastSigned : isFirst && mayResumeAfter(before))) {
            throw new Fault(file.path, file.number, missing(before) + " before this line: removed, or out of order");
        }
        if (last != null && before == last.seq() && !line.prev().equals(last.hash())) {
            throw new Fault(
                    file.path, file.number, "this line does not follow the one before it: one of them was replaced");
        }
        if (newest != null
                && newest.is(Checkpoint.Event.STOP)
                && line.seq() > newest.head().seq()
                && anchors.isEmpty()) {
            throw new Fault(file.path, file.number, "this line was added after the gateway stopped");
        }
        last = line.link();
        isLastSigned = false;
        signed++;
        while (!anchors.isEmpty() && anchors.element().link().seq() <= line.seq()) {
            Anchor anchor = anchors.remove();
            if (anchor.link().seq() == line.seq()) {
                if (!anchor.link().equals(last)) {
                    throw new Fault(
                            file.path,
                            file.number,
                            "this line, or one since seq " + signedThrough + ", was rewritten: it does not match "
                                    + anchor.source());
                }
                isLastSigned = true;
            }
        }
        signedThrough = isLastSigned ? line.seq() : signedThrough;
    }

    /** Whether rotation accounts for all from the last line read up to that one. It removes whole files, oldest first. */
    private boolean mayResumeAfter(long seq) {
        return endsAFile.test(seq)
                && (last == null
                        ? seq <= Math.max(extent.expired(), extent.moved())
                        : isLastSigned && seq <= extent.expired());
    }

    private long lastSeq() {
        return last == null ? 0 : last.seq();
    }

    private String missing(long through) {
        long first = Math.max(lastSeq(), through > extent.expired() ? extent.expired() : 0) + 1;
        return first == through
                ? "the line with seq " + first + " is missing"
                : "the lines with seq " + first + " to " + through + " are missing";
    }

    private Finding finding(Path log) {
        if (newest == null) {
            return new Finding(
                    Finding.Status.UNSIGNED, log, 0, lines(unsigned) + ", of which nothing can be proved", notes);
        }
        long through = Math.max(signedThrough, newest.head().seq());
        long pending = Math.max(0, lastSeq() - through);
        long gone = through - (signed - pending);
        if (unsigned > 0) {
            notes.add("unsigned: the first " + lines(unsigned) + ", from before the log was signed");
        }
        if (gone > 0) {
            notes.add("rotation has removed " + lines(gone)
                    + (extent.moved() > 0
                            ? "; those up to seq " + extent.moved() + " were handed to another tool's, with SIGHUP"
                            : ""));
        }
        if (pending > 0) {
            notes.add("not signed yet: the last " + lines(pending));
        }
        if (foreign > 0) {
            notes.add("passed over " + lines(foreign) + " of other output");
        }
        return new Finding(
                unsigned > 0 && signed == 0 ? Finding.Status.UNSIGNED : Finding.Status.WHOLE,
                log,
                0,
                lines(signed - pending) + " signed with the key "
                        + newest.json().text("key"),
                notes);
    }

    static String lines(long count) {
        return count + (count == 1 ? " line" : " lines");
    }
}

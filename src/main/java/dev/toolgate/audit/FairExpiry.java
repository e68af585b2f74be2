package dev.toolgate.audit;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Sets;
import dev.toolgate.audit.chain.Chain;
import dev.toolgate.audit.chain.LogFiles;
import dev.toolgate.audit.chain.Thinning;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Chooses what a full log forgets. That is its oldest file, unless a few callers are filling the log: then their oldest lines
 * go first, and the others' stay. So a flood costs no decision its line, and erases its own caller's history first.
 */
final class FairExpiry {
    /** A caller is heavy if it wrote more than one part in so many of the newest file. */
    private static final int HEAVY_SHARE = 4;

    private final Set<String> heavy;
    private long heavyBytes;
    private long lightBytes;
    private long lines;

    private FairExpiry(Set<String> heavy) {
        this.heavy = heavy;
    }

    /**
     * Either removes the oldest file of a log, or merges the next into it, within {@code maxBytes}. It tells the chain first.
     *
     * @return how many lines are gone
     */
    static long expire(FileChannel newest, Path log, long maxBytes, @Nullable Chain chain) throws IOException {
        Path oldest = LogFiles.aged(log, LogFiles.COUNT - 1);
        Path next = LogFiles.aged(log, LogFiles.COUNT - 2);
        FairExpiry expiry = new FairExpiry(heavyCallers(newest));
        read(oldest, expiry::weigh);
        if (expiry.heavy.isEmpty() || expiry.lightBytes == 0) {
            if (chain != null) {
                chain.expiring(LogFiles.COUNT - 1);
            }
            Files.delete(oldest);
            return expiry.lines;
        }
        read(next, expiry::weigh);
        Path draft = LogFiles.draft(log);
        try {
            Thinning thinning = chain == null ? null : chain.thinning();
            long kept = expiry.merge(List.of(oldest, next), draft, maxBytes, thinning);
            if (chain != null && thinning != null) {
                chain.thinned(thinning);
            }
            // A crash between these two leaves the lines of one file twice, rather than losing any.
            Files.move(draft, oldest, StandardCopyOption.ATOMIC_MOVE);
            Files.delete(next);
            return expiry.lines - kept;
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    private static Set<String> heavyCallers(FileChannel newest) throws IOException {
        Multiset<String> bytes = HashMultiset.create();
        // In units of 64 bytes, as a count is an int.
        LogLines.forEach(newest, (source, buffer, from, length) -> bytes.add(source, length / 64));
        int most = bytes.size() / HEAVY_SHARE;
        return Set.copyOf(Sets.filter(bytes.elementSet(), source -> bytes.count(source) > most));
    }

    private void weigh(String source, byte[] buffer, int from, int length) {
        lines++;
        if (heavy.contains(source)) {
            heavyBytes += length;
        } else {
            lightBytes += length;
        }
    }

    /** Skips the oldest lines of each class until the rest fits, and returns how many it wrote. */
    private long merge(List<Path> files, Path draft, long maxBytes, @Nullable Thinning thinning) throws IOException {
        long heavyRoom = Math.max(0, maxBytes - lightBytes);
        AtomicLong kept = new AtomicLong();
        try (OutputStream out = new BufferedOutputStream(
                Channels.newOutputStream(LogFiles.openOwnerOnly(
                        draft,
                        Set.of(
                                StandardOpenOption.CREATE,
                                StandardOpenOption.WRITE,
                                StandardOpenOption.TRUNCATE_EXISTING))),
                128 << 10)) {
            for (Path file : files) {
                read(file, (source, buffer, from, length) -> {
                    boolean isHeavy = heavy.contains(source);
                    boolean isKept = false;
                    if (isHeavy && heavyBytes > heavyRoom) {
                        heavyBytes -= length;
                    } else if (!isHeavy && lightBytes > maxBytes) {
                        lightBytes -= length;
                    } else {
                        out.write(buffer, from, length);
                        kept.incrementAndGet();
                        isKept = true;
                    }
                    if (thinning != null) {
                        thinning.add(buffer, from, length, isKept);
                    }
                });
            }
        }
        return kept.get();
    }

    private static void read(Path file, LogLines.Visitor visitor) throws IOException {
        try (FileChannel channel = FileChannel.open(file)) {
            LogLines.forEach(channel, visitor);
        }
    }
}

package dev.toolgate.source;

import static java.util.Objects.requireNonNull;

import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.source.FileScan.Absent;
import dev.toolgate.source.FileScan.Present;
import dev.toolgate.source.FileScan.Stamp;
import dev.toolgate.source.FileScan.Unreadable;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Tracks the files under some paths. It accepts a change only once it looks complete, and with it the changes that were
 * made at the same time. Not thread-safe.
 */
final class PolicyFiles implements Closeable {
    /** How long a file must stay unchanged before it is read, so that a half-saved file is never loaded. */
    static final Duration SETTLE = Duration.ofMillis(400);

    /** The longer wait for a change that removes an object, as the object may be moving to another file. */
    static final Duration SETTLE_REMOVAL = Duration.ofMillis(1300);

    /** How long a change waits for files that changed at about the same time, or for a read to succeed. */
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    /** How often a scan is repeated, at most, to get a view that no change has cut through. */
    private static final int RESCANS = 3;

    private static final Stamp ABSENT = new Absent();

    /**
     * A version of a file.
     *
     * @param held the ids of its objects. A file with errors also keeps the ids of its previous version, since an error
     *     may hide an object
     * @param failed whether the read failed, which says nothing about the next one
     */
    record Version(Stamp stamp, ManifestFile content, Set<ObjectId> held, boolean failed) {}

    /** A state of a file that has been seen but not yet accepted. Times are from {@link System#nanoTime}. */
    private static final class Change {
        private final Stamp stamp;
        /** When the file first differed from its accepted version. */
        private final long first;
        /** When it was last written to in place. */
        private final long since;
        /** When it got this stamp. */
        private final long noticed;

        private @Nullable Version version;

        Change(Stamp stamp, @Nullable Change previous, long now) {
            this.stamp = stamp;
            first = previous == null ? now : previous.first;
            since = previous != null && isReplaced(previous.stamp, stamp) ? previous.since : now;
            noticed = now;
        }

        /** Whether it has been written to in place for so long that no other file should wait for it. */
        boolean isRestless() {
            return since - first >= PATIENCE.toNanos();
        }

        boolean isStableFor(Duration duration, long now) {
            return now - since >= duration.toNanos();
        }
    }

    interface Reader {
        ManifestFile read(Path file, Stamp stamp) throws IOException;
    }

    private final Reader reader;
    private final FileScanner scanner;
    private final Map<Path, Version> accepted = new TreeMap<>();
    private final Map<Path, Change> changes = new HashMap<>();

    PolicyFiles(List<Path> roots, Reader reader) {
        this.reader = reader;
        scanner = new FileScanner(roots);
        readAll();
    }

    /** Accepts every file as it is now, without a wait. */
    void readAll() {
        Map<Path, Version> versions = new HashMap<>();
        Map<Path, Stamp> stamps = Map.of();
        for (int i = 0; i < RESCANS; i++) {
            Map<Path, Stamp> latest = withMissing(scanner.peek());
            if (latest.equals(stamps)) {
                break;
            }
            stamps = latest;
            versions.keySet().retainAll(stamps.keySet());
            stamps.forEach((file, stamp) ->
                    versions.compute(file, (unused, old) -> has(old, stamp) ? old : read(file, stamp)));
        }
        accept(versions);
    }

    Collection<Version> versions() {
        return accepted.values();
    }

    /** Looks at the files again, and says whether {@link #versions} changed. */
    boolean poll(long now) {
        if (scanner.isDue(now) || !changes.keySet().stream().allMatch(this::isRetry)) {
            // A swap in mid-scan shows in only some of its files, until the next scan.
            int scans = 0;
            while (noticeChanges(now) && scans < RESCANS) {
                scans++;
            }
        }
        Map<Path, Version> ready = new HashMap<>();
        changes.forEach((file, change) -> {
            if (change.version == null && change.isStableFor(SETTLE, now)) {
                Version version = read(file, change.stamp);
                boolean retry = version.failed() && (!change.isStableFor(PATIENCE, now) || isRetry(file));
                change.version = !retry && FileScan.isUnchanged(file, change.stamp) ? version : null;
            }
            if (change.version != null) {
                ready.put(file, change.version);
            }
        });
        // Postponing one file can be a reason to postpone another.
        boolean postponed = true;
        while (postponed && !ready.isEmpty()) {
            postponed = postponeRemovals(ready, now) || postponeCompanions(ready, now);
        }
        return !ready.isEmpty() && accept(ready);
    }

    @Override
    public void close() {
        scanner.close();
    }

    private boolean accept(Map<Path, Version> versions) {
        boolean changed =
                versions.entrySet().stream().anyMatch(file -> !file.getValue().equals(accepted.get(file.getKey())));
        accepted.putAll(versions);
        accepted.values().removeIf(version -> version.stamp() instanceof Absent);
        changes.keySet().removeAll(versions.keySet());
        return changed;
    }

    /** Returns whether it saw anything new. */
    private boolean noticeChanges(long now) {
        Map<Path, Stamp> stamps = withMissing(scanner.scan(now));
        changes.keySet().retainAll(stamps.keySet());
        boolean noticed = false;
        for (Map.Entry<Path, Stamp> file : stamps.entrySet()) {
            Change change = changes.get(file.getKey());
            if (has(accepted.get(file.getKey()), file.getValue())) {
                changes.remove(file.getKey());
            } else if (change == null || !change.stamp.equals(file.getValue())) {
                changes.put(file.getKey(), new Change(file.getValue(), change, now));
                noticed = true;
            }
        }
        return noticed;
    }

    /** Adds to a scan the accepted files that it did not find. */
    private Map<Path, Stamp> withMissing(Map<Path, Stamp> stamps) {
        List<Path> unreadable = stamps.keySet().stream()
                .filter(path -> stamps.get(path) instanceof Unreadable)
                .toList();
        for (Path file : accepted.keySet()) {
            if (!stamps.containsKey(file)) {
                // If a folder cannot be listed, its files count as unreadable, not as deleted.
                boolean hidden = unreadable.stream().anyMatch(file::startsWith);
                stamps.put(file, hidden ? new Unreadable("its folder cannot be read") : ABSENT);
            }
        }
        return stamps;
    }

    private static boolean has(@Nullable Version version, Stamp stamp) {
        return version != null && !version.failed() && version.stamp().equals(stamp);
    }

    /** Whether the file was replaced by a rename. Such a version is complete, so it does not restart the wait. */
    private static boolean isReplaced(Stamp before, Stamp after) {
        return before instanceof Present old
                && after instanceof Present fresh
                && fresh.size() > 0
                && !Objects.equals(old.inode(), fresh.inode());
    }

    /** Delays changes that remove an object, and returns whether there were any. */
    private boolean postponeRemovals(Map<Path, Version> ready, long now) {
        Map<Path, Version> after = new HashMap<>(accepted);
        after.putAll(ready);
        Set<ObjectId> remaining = new HashSet<>();
        after.values().forEach(version -> remaining.addAll(version.held()));
        return ready.keySet()
                .removeIf(file -> !remaining.containsAll(heldBy(file))
                        && !requireNonNull(changes.get(file)).isStableFor(SETTLE_REMOVAL, now));
    }

    /**
     * Delays changes made within {@link #SETTLE} of one that is still waiting, and returns whether there were any. A
     * steady stream of changes has no such gap, so an overdue one waits only for those of its own scan.
     */
    private boolean postponeCompanions(Map<Path, Version> ready, long now) {
        NavigableSet<Long> waiting = new TreeSet<>();
        changes.forEach((file, change) -> {
            if (!ready.containsKey(file) && !change.isRestless() && !isRetry(file)) {
                waiting.add(change.noticed);
            }
        });
        return ready.keySet().removeIf(file -> {
            Change change = requireNonNull(changes.get(file));
            long reach = change.isStableFor(PATIENCE, now) ? 0 : SETTLE.toNanos();
            return !waiting.subSet(change.noticed - reach, true, change.noticed + reach, true)
                    .isEmpty();
        });
    }

    /** Whether the file is waiting only because its last read failed. */
    private boolean isRetry(Path file) {
        Change change = requireNonNull(changes.get(file));
        Version version = accepted.get(file);
        return version != null && version.stamp().equals(change.stamp);
    }

    private Version read(Path file, Stamp stamp) {
        try {
            return version(file, stamp, reader.read(file, stamp), false);
        } catch (IOException e) {
            return version(file, stamp, FileScan.unreadable(e).content(file), true);
        }
    }

    private Version version(Path file, Stamp stamp, ManifestFile content, boolean failed) {
        Set<ObjectId> held = new HashSet<>(content.isValid() ? Set.of() : heldBy(file));
        content.objects().forEach(object -> held.add(object.id()));
        return new Version(stamp, content, held, failed);
    }

    private Set<ObjectId> heldBy(Path file) {
        Version version = accepted.get(file);
        return version == null ? Set.of() : version.held();
    }
}

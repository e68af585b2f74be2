package dev.toolgate.source;

import static java.util.Objects.requireNonNull;

import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.source.FileScan.Absent;
import dev.toolgate.source.FileScan.Present;
import dev.toolgate.source.FileScan.Stamp;
import dev.toolgate.source.FileScan.Unreadable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Tracks the files under some paths, and accepts a change only once it looks complete. Not thread-safe. */
final class PolicyFiles {
    /** How long a file must stay unchanged before it is read, so that a half-saved file is never loaded. */
    static final Duration SETTLE = Duration.ofMillis(400);

    /** The longer wait for a change that removes an object, as the object may be moving to another file. */
    static final Duration SETTLE_REMOVAL = Duration.ofMillis(1300);

    private static final Stamp ABSENT = new Absent();

    /**
     * A version of a file.
     *
     * @param held the ids of its objects. A file with errors also keeps the ids of its previous version, since an error
     *     may hide an object
     */
    record Version(Stamp stamp, ManifestFile content, Set<ObjectId> held) {}

    /** A state of a file that has been seen but not yet accepted. Times are from {@link System#nanoTime}. */
    private static final class Change {
        private final Stamp stamp;
        private final long since;
        private @Nullable Version version;

        Change(Stamp stamp, long since) {
            this.stamp = stamp;
            this.since = since;
        }

        boolean isStableFor(Duration duration, long now) {
            return now - since >= duration.toNanos();
        }
    }

    private final List<Path> roots;
    private final Map<Path, Version> accepted = new TreeMap<>();
    private final Map<Path, Change> changes = new HashMap<>();

    PolicyFiles(List<Path> roots) {
        this.roots = List.copyOf(roots);
        FileScan.of(roots).forEach((file, stamp) -> accepted.put(file, read(file, stamp)));
    }

    Collection<Version> versions() {
        return accepted.values();
    }

    /** Looks at the files again, and says whether {@link #versions} changed. */
    boolean poll(long now) {
        noticeChanges(now);
        Map<Path, Version> ready = new HashMap<>();
        changes.forEach((file, change) -> {
            if (change.version == null && change.isStableFor(SETTLE, now)) {
                Version version = read(file, change.stamp);
                change.version = FileScan.isUnchanged(file, change.stamp) ? version : null;
            }
            if (change.version != null) {
                ready.put(file, change.version);
            }
        });
        postponeRemovals(ready, now);
        accepted.putAll(ready);
        accepted.values().removeIf(version -> version.stamp() instanceof Absent);
        changes.keySet().removeAll(ready.keySet());
        return !ready.isEmpty();
    }

    private void noticeChanges(long now) {
        Map<Path, Stamp> stamps = FileScan.of(roots);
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
        changes.keySet().retainAll(stamps.keySet());
        stamps.forEach((file, stamp) -> {
            Version version = accepted.get(file);
            Change change = changes.get(file);
            if (version != null && version.stamp().equals(stamp)) {
                changes.remove(file);
            } else if (change == null || !change.stamp.equals(stamp)) {
                changes.put(
                        file,
                        new Change(stamp, change != null && isReplaced(change.stamp, stamp) ? change.since : now));
            }
        });
    }

    /** Whether the file was replaced by a rename. Such a version is complete, so it does not restart the wait. */
    private static boolean isReplaced(Stamp before, Stamp after) {
        return before instanceof Present old
                && after instanceof Present fresh
                && fresh.size() > 0
                && !Objects.equals(old.inode(), fresh.inode());
    }

    /**
     * Delays changes that remove an object. Delaying one file can make an object that moved into it look removed from
     * another, so this repeats until the set is stable.
     */
    private void postponeRemovals(Map<Path, Version> ready, long now) {
        boolean postponed = !ready.isEmpty();
        while (postponed) {
            Map<Path, Version> after = new HashMap<>(accepted);
            after.putAll(ready);
            Set<ObjectId> remaining = new HashSet<>();
            after.values().forEach(version -> remaining.addAll(version.held()));
            postponed = ready.keySet()
                    .removeIf(file -> !remaining.containsAll(heldBy(file))
                            && !requireNonNull(changes.get(file)).isStableFor(SETTLE_REMOVAL, now));
        }
    }

    private Version read(Path file, Stamp stamp) {
        ManifestFile content = FileScan.read(file, stamp);
        Set<ObjectId> held = new HashSet<>(content.isValid() ? Set.of() : heldBy(file));
        content.objects().forEach(object -> held.add(object.id()));
        return new Version(stamp, content, held);
    }

    private Set<ObjectId> heldBy(Path file) {
        Version version = accepted.get(file);
        return version == null ? Set.of() : version.held();
    }
}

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

/** Follows the files under some paths, and takes a change only once it looks complete. For one thread. */
final class PolicyFiles {
    /** How long a file must rest before it is read, so that a save in progress is not. */
    static final Duration SETTLE = Duration.ofMillis(400);

    /** How long if it loses an object, which may be on its way back or into another file. */
    static final Duration SETTLE_REMOVAL = Duration.ofMillis(1300);

    private static final Stamp ABSENT = new Absent();

    /**
     * A version of a file.
     *
     * @param held its objects, and while it has errors also those it held before: an error may be hiding one
     */
    record Version(Stamp stamp, ManifestFile content, Set<ObjectId> held) {}

    /** A state of a file that has been seen but not taken. Times are from {@link System#nanoTime}. */
    private static final class Change {
        private final Stamp stamp;
        private final long since;
        private @Nullable Version version;

        Change(Stamp stamp, long since) {
            this.stamp = stamp;
            this.since = since;
        }

        boolean hasRested(Duration duration, long now) {
            return now - since >= duration.toNanos();
        }
    }

    private final List<Path> roots;
    private final Map<Path, Version> taken = new TreeMap<>();
    private final Map<Path, Change> changes = new HashMap<>();

    PolicyFiles(List<Path> roots) {
        this.roots = List.copyOf(roots);
        FileScan.of(roots).forEach((file, stamp) -> taken.put(file, read(file, stamp)));
    }

    Collection<Version> versions() {
        return taken.values();
    }

    /** Looks at the files again, and says whether {@link #versions} changed. */
    boolean poll(long now) {
        noticeChanges(now);
        Map<Path, Version> ready = new HashMap<>();
        changes.forEach((file, change) -> {
            if (change.version == null && change.hasRested(SETTLE, now)) {
                Version version = read(file, change.stamp);
                change.version = FileScan.isUnchanged(file, change.stamp) ? version : null;
            }
            if (change.version != null) {
                ready.put(file, change.version);
            }
        });
        postponeRemovals(ready, now);
        taken.putAll(ready);
        taken.values().removeIf(version -> version.stamp() instanceof Absent);
        changes.keySet().removeAll(ready.keySet());
        return !ready.isEmpty();
    }

    private void noticeChanges(long now) {
        Map<Path, Stamp> stamps = FileScan.of(roots);
        List<Path> unreadable = stamps.keySet().stream()
                .filter(path -> stamps.get(path) instanceof Unreadable)
                .toList();
        for (Path file : taken.keySet()) {
            if (!stamps.containsKey(file)) {
                // Nobody deleted the files of a folder that cannot be listed.
                boolean hidden = unreadable.stream().anyMatch(file::startsWith);
                stamps.put(file, hidden ? new Unreadable("its folder cannot be read") : ABSENT);
            }
        }
        changes.keySet().retainAll(stamps.keySet());
        stamps.forEach((file, stamp) -> {
            Version version = taken.get(file);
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

    /** A file that a program keeps replacing by a rename never rests, but each version of it is whole. */
    private static boolean isReplaced(Stamp before, Stamp after) {
        return before instanceof Present old
                && after instanceof Present fresh
                && fresh.size() > 0
                && !Objects.equals(old.inode(), fresh.inode());
    }

    /** Holding one file back can strand an object that moved into it, so this repeats until nothing more waits. */
    private void postponeRemovals(Map<Path, Version> ready, long now) {
        boolean postponed = !ready.isEmpty();
        while (postponed) {
            Map<Path, Version> after = new HashMap<>(taken);
            after.putAll(ready);
            Set<ObjectId> remaining = new HashSet<>();
            after.values().forEach(version -> remaining.addAll(version.held()));
            postponed = ready.keySet()
                    .removeIf(file -> !remaining.containsAll(heldBy(file))
                            && !requireNonNull(changes.get(file)).hasRested(SETTLE_REMOVAL, now));
        }
    }

    private Version read(Path file, Stamp stamp) {
        ManifestFile content = FileScan.read(file, stamp);
        Set<ObjectId> held = new HashSet<>(content.isValid() ? Set.of() : heldBy(file));
        content.objects().forEach(object -> held.add(object.id()));
        return new Version(stamp, content, held);
    }

    private Set<ObjectId> heldBy(Path file) {
        Version version = taken.get(file);
        return version == null ? Set.of() : version.held();
    }
}

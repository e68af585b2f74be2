package dev.toolgate.source;

import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_DELETE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_MODIFY;

import com.google.common.collect.Sets;
import dev.toolgate.source.FileScan.Stamp;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Scans some paths, and knows when that is worth doing again. Only a scan sees every change, on every file system and
 * behind any link. So a large tree is still scanned, but seldom, and at once when the system reports a change in it.
 */
final class FileScanner implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(FileScanner.class);

    /** The pause between idle scans grows with the tree, which keeps their share of a core constant. */
    private static final Duration PAUSE_PER_PATH = Duration.ofMillis(2);

    /** Up to this many files and folders are scanned so often that events would add nothing. */
    private static final int FEW = 50;

    private final List<Path> roots;
    private @Nullable WatchService events;
    private Set<WatchKey> watched = Set.of();
    private boolean warned;
    private long pause;
    private long scanned;

    FileScanner(List<Path> roots) {
        this.roots = List.copyOf(roots);
    }

    /** Times are from {@link System#nanoTime}. */
    boolean isDue(long now) {
        return takeEvents() || now - scanned >= pause;
    }

    /** Scans without putting off the next time that {@link #isDue}. */
    Map<Path, Stamp> peek() {
        return FileScan.of(roots, folder -> {});
    }

    Map<Path, Stamp> scan(long now) {
        Set<Path> folders = new HashSet<>();
        Map<Path, Stamp> stamps = FileScan.of(roots, folders::add);
        int paths = stamps.size() + folders.size();
        // A folder may have changed between its scan and the start of its watch.
        boolean again = paths > FEW && watch(folders);
        scanned = now;
        pause = again ? 0 : PAUSE_PER_PATH.toNanos() * paths;
        return stamps;
    }

    @Override
    public void close() {
        try {
            if (events != null) {
                events.close();
            }
        } catch (IOException e) {
            LOG.warn("could not stop watching the policy's folders: {}", e.toString());
        }
    }

    /** Returns whether any of the folders is newly watched. */
    private boolean watch(Set<Path> folders) {
        // A root may itself be a file, or a link that is swapped.
        roots.stream()
                .flatMap(root -> Stream.ofNullable(root.toAbsolutePath().getParent()))
                .forEach(folders::add);
        Set<WatchKey> before = watched;
        watched = new HashSet<>();
        for (Path folder : folders) {
            try {
                events = events == null ? FileSystems.getDefault().newWatchService() : events;
                watched.add(folder.register(events, ENTRY_CREATE, ENTRY_DELETE, ENTRY_MODIFY));
            } catch (IOException e) {
                if (!warned) {
                    LOG.warn("cannot watch {}, so changes there wait for the next scan: {}", folder, e.toString());
                }
                warned = true;
            }
        }
        Sets.difference(before, watched).forEach(WatchKey::cancel);
        return !before.containsAll(watched);
    }

    private boolean takeEvents() {
        boolean changed = false;
        for (WatchKey key; events != null && (key = events.poll()) != null; key.reset()) {
            changed |= key.pollEvents().stream().anyMatch(FileScanner::matters);
        }
        return changed;
    }

    /** Writes to a log that lies beside the policy do not. */
    private static boolean matters(WatchEvent<?> event) {
        return !event.kind().equals(ENTRY_MODIFY) || FileScan.isManifest((Path) event.context());
    }
}

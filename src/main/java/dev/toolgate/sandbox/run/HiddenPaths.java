package dev.toolgate.sandbox.run;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeSet;

/** Finds every path that the policy is read from, so that each can be hidden from the sandbox. */
final class HiddenPaths {
    private static final Path SELF = Path.of("/proc/self");

    private final SortedSet<Path> toHide = new TreeSet<>();
    private final SortedSet<Path> visited = new TreeSet<>();
    private final List<Path> links = new ArrayList<>();

    private HiddenPaths() {}

    /**
     * The real paths to hide, none inside another.
     *
     * @param policy real paths, whose links are followed as the gateway follows them
     * @param others real paths, hidden as they are
     * @throws IOException if hiding them would still leave the command a way to change the policy
     */
    static List<Path> of(List<Path> policy, List<Path> others) throws IOException {
        HiddenPaths found = new HiddenPaths();
        found.toHide.addAll(others);
        for (Path root : policy) {
            found.toHide.add(root);
            found.visit(root);
        }
        for (Path link : found.links) {
            found.checkRoute(link);
        }
        return outermost(found.toHide);
    }

    static List<Path> outermost(Collection<Path> paths) {
        SortedSet<Path> kept = new TreeSet<>();
        for (Path path : new TreeSet<>(paths)) {
            if (!isWithin(path, kept)) {
                kept.add(path);
            }
        }
        return List.copyOf(kept);
    }

    /** What tells each of these paths from another that has taken its place. */
    static List<Object> fileKeys(List<Path> paths) throws IOException {
        List<Object> keys = new ArrayList<>();
        for (Path path : paths) {
            keys.add(Files.exists(path) ? Files.getAttribute(path, "fileKey") : path);
        }
        return keys;
    }

    private void visit(Path path) throws IOException {
        if (!Files.exists(path) && !Files.isSymbolicLink(path)) {
            return; // just deleted
        }
        if (Files.isSymbolicLink(path)) {
            if (!Files.exists(path)) {
                throw new IOException(path + " leads nowhere, and the command could put a policy there; remove it");
            }
            links.add(path);
            toHide.add(path.toRealPath());
            visit(path.toRealPath());
        } else if (!Files.isDirectory(path)) {
            if ((int) Files.getAttribute(path, "unix:nlink") > 1 && canChange(path)) {
                throw new IOException(
                        path + " has another hard link, through which the command could edit it; copy it");
            }
        } else if (visited.add(path)) {
            // The gateway skips names that start with a dot.
            try (DirectoryStream<Path> entries = Files.newDirectoryStream(path, "[!.]*")) {
                for (Path entry : entries) {
                    visit(entry);
                }
            }
        }
    }

    /** A mount cannot protect a symbolic link, so each link on the way must be where the command cannot replace it. */
    private void checkRoute(Path link) throws IOException {
        Path folder = Objects.requireNonNull(link.getParent());
        Path target = Files.readSymbolicLink(link);
        Path at = target.isAbsolute() ? Path.of("/") : folder;
        for (Path name : target) {
            Path next = at.resolve(name);
            // In a/../b, the command could replace the folder a with a link, and so change where the path leads.
            boolean detour = name.toString().equals("..") && !folder.startsWith(at);
            if ((detour || Files.isSymbolicLink(next)) && !isWithin(at, toHide) && canChangeAnyOf(at)) {
                throw new IOException(link + " leads through " + (detour ? at : next)
                        + ", which the command could replace; point it straight at " + link.toRealPath());
            }
            if (Files.isSymbolicLink(next)) {
                checkRoute(next);
            }
            at = next.toRealPath();
        }
    }

    private static boolean isWithin(Path path, SortedSet<Path> folders) {
        Path parent = path.getParent();
        return folders.contains(path) || (parent != null && isWithin(parent, folders));
    }

    private static boolean canChangeAnyOf(Path folder) throws IOException {
        Path parent = folder.getParent();
        return canChange(folder) || (parent != null && canChangeAnyOf(parent));
    }

    /** Ownership counts too, since an owner can chmod the file. */
    private static boolean canChange(Path path) throws IOException {
        return Files.isWritable(path) || Files.getOwner(path).equals(Files.getOwner(SELF));
    }
}

package dev.toolgate.sandbox.run;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The sandbox's file system: the host's, with the gateway's files read-only or hidden. Every path is a real path.
 *
 * @param scratch a folder that is the sandbox's own, and always writable
 * @param substitutes the file to show at each of these paths
 * @param shown what to show at some of the hidden paths, instead of nothing
 * @param runFolder what to show as {@code /run/toolgate}, if anything
 */
record Mounts(
        Access access,
        List<Path> readOnly,
        Path scratch,
        Map<Path, Path> substitutes,
        List<Path> hidden,
        Map<Path, Path> shown,
        @Nullable Path runFolder) {
    private static final Path ROOT = Path.of("/");

    /** As arguments for bubblewrap, which mounts each over those before it. */
    List<String> arguments() {
        List<String> arguments = new ArrayList<>(List.of(access.mayWrite(ROOT) ? "--bind" : "--ro-bind", "/", "/"));
        Collections.addAll(arguments, "--ro-bind-try", "/sys", "/sys", "--proc", "/proc", "--dev", "/dev");
        if (runFolder != null) {
            arguments.addAll(RunFolder.arguments(runFolder, access));
        }
        for (Path path : HiddenPaths.outermost(access.writable())) {
            if (!isMounted(path)) {
                Collections.addAll(arguments, "--bind", path.toString(), path.toString());
            }
        }
        for (Path folder : parents()) {
            Collections.addAll(arguments, "--bind", folder.toString(), folder.toString());
        }
        for (Path path : HiddenPaths.outermost(readOnly)) {
            Collections.addAll(arguments, "--ro-bind", path.toString(), path.toString());
        }
        Collections.addAll(arguments, "--tmpfs", scratch.toString());
        substitutes.forEach(
                (path, source) -> Collections.addAll(arguments, "--ro-bind", source.toString(), path.toString()));
        for (Path path : hidden) {
            Path copy = shown.get(path);
            if (copy != null) {
                Collections.addAll(arguments, "--ro-bind", copy.toString(), path.toString());
            } else if (Files.isDirectory(path)) {
                Collections.addAll(arguments, "--tmpfs", path.toString(), "--remount-ro", path.toString());
            } else {
                // This mount allows no device access, so the file cannot be opened at all.
                Collections.addAll(arguments, "--ro-bind", "/dev/null", path.toString());
            }
        }
        return arguments;
    }

    /**
     * The writable parent folders of the protected paths. Each is bound onto itself: Linux refuses to rename a mount point, so
     * the command cannot swap one for its own. They are mounted deepest first, so each mount covers the one before. A
     * covered mount still blocks a rename of its folder, but not of files into or out of it.
     */
    private SortedSet<Path> parents() {
        SortedSet<Path> parents = new TreeSet<>(Comparator.reverseOrder());
        Stream.concat(readOnly.stream(), hidden.stream()).forEach(path -> {
            for (Path at = path.getParent(); at != null && at.getNameCount() > 0; at = at.getParent()) {
                parents.add(at);
            }
        });
        // The sandbox has a /dev of its own, which the machine's must not cover.
        parents.remove(Path.of("/dev"));
        parents.removeIf(folder -> isMounted(folder) || !access.mayWrite(folder));
        return parents;
    }

    /** Whether that folder has its mount already, and another would cover what was added to it. */
    private boolean isMounted(Path folder) {
        return folder.equals(ROOT) || (runFolder != null && folder.equals(RunFolder.RUN));
    }
}

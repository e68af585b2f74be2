package dev.toolgate.source;

import com.google.common.base.Ascii;
import com.google.common.io.MoreFiles;
import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.manifest.syntax.Problem;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileSystems;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Lists the manifest files under some paths, and reads them. */
final class FileScan extends SimpleFileVisitor<Path> {
    private static final Set<String> EXTENSIONS = Set.of("yaml", "yml", "json");
    private static final boolean HAS_CHANGE_TIME =
            FileSystems.getDefault().supportedFileAttributeViews().contains("unix");

    /** A path's metadata, which shows a change without reading the file. */
    sealed interface Stamp {}

    /** {@code changed} is the inode's change time, which reveals a copy that keeps the size and modification time. */
    record Present(@Nullable Object inode, long size, FileTime modified, Object changed) implements Stamp {}

    /** A file, or a whole folder, that should be there and cannot be read. */
    record Unreadable(String why) implements Stamp {
        ManifestFile content(Path file) {
            return ManifestFile.unreadable(Problem.inFile(file.toString(), why));
        }
    }

    record Absent() implements Stamp {}

    private final Path root;
    private final Map<Path, Stamp> found;
    private final Consumer<Path> onFolder;

    private FileScan(Path root, Map<Path, Stamp> found, Consumer<Path> onFolder) {
        this.onFolder = onFolder;
        this.root = root;
        this.found = found;
    }

    static Map<Path, Stamp> of(List<Path> roots, Consumer<Path> onFolder) {
        Map<Path, Stamp> found = new TreeMap<>();
        for (Path root : roots) {
            try {
                Files.walkFileTree(
                        root,
                        Set.of(FileVisitOption.FOLLOW_LINKS),
                        Integer.MAX_VALUE,
                        new FileScan(root, found, onFolder));
            } catch (IOException e) {
                found.put(root, unreadable(e));
            }
        }
        // A file that two paths or links lead to is one file.
        Set<Stamp> seen = new HashSet<>();
        found.values().removeIf(stamp -> stamp instanceof Present file && file.inode() != null && !seen.add(file));
        return found;
    }

    static ManifestFile read(Path file, Stamp stamp) throws IOException {
        if (stamp instanceof Absent) {
            return ManifestFile.EMPTY;
        }
        String name = file.toString();
        if (stamp instanceof Unreadable unreadable) {
            return unreadable.content(file);
        }
        try (InputStream in = Files.newInputStream(file)) {
            byte[] content = in.readNBytes(ManifestFile.MAX_BYTES + 1);
            return extension(file).equals("json")
                    ? ManifestFile.ofJson(name, content)
                    : ManifestFile.ofYaml(name, content);
        }
    }

    /** Whether the file still has that stamp. If so, it was not written to while it was being read. */
    static boolean isUnchanged(Path file, Stamp stamp) {
        try {
            return !(stamp instanceof Present)
                    || stamp.equals(stamp(file, Files.readAttributes(file, BasicFileAttributes.class)));
        } catch (IOException e) {
            return false;
        }
    }

    @Override
    public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
        if (isHidden(folder)) {
            return FileVisitResult.SKIP_SUBTREE;
        }
        onFolder.accept(folder);
        return FileVisitResult.CONTINUE;
    }

    @Override
    public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
        if (file.equals(root) || (!isHidden(file) && isManifest(file))) {
            try {
                found.put(file, stamp(file, attributes));
            } catch (IOException e) {
                return visitFileFailed(file, e);
            }
        }
        return FileVisitResult.CONTINUE;
    }

    @Override
    public FileVisitResult visitFileFailed(Path file, IOException e) {
        boolean justDeleted = e instanceof NoSuchFileException && !file.equals(root);
        if (!justDeleted && !isHidden(file) && !(e instanceof FileSystemLoopException)) {
            found.put(file, unreadable(e));
        }
        return FileVisitResult.CONTINUE;
    }

    /** Covers editors' lock files, and a ConfigMap volume's {@code ..data} and dated copies. */
    private boolean isHidden(Path path) {
        return !path.equals(root) && String.valueOf(path.getFileName()).startsWith(".");
    }

    private static Stamp stamp(Path file, BasicFileAttributes attributes) throws IOException {
        if (!attributes.isRegularFile()) {
            return new Unreadable(attributes.isSymbolicLink() ? "the link leads nowhere" : "not a regular file");
        }
        FileTime modified = attributes.lastModifiedTime();
        Object changed = HAS_CHANGE_TIME ? Files.getAttribute(file, "unix:ctime") : modified;
        return new Present(attributes.fileKey(), attributes.size(), modified, changed);
    }

    static boolean isManifest(Path file) {
        return EXTENSIONS.contains(extension(file));
    }

    private static String extension(Path file) {
        return Ascii.toLowerCase(MoreFiles.getFileExtension(file));
    }

    static Unreadable unreadable(IOException e) {
        if (e instanceof NoSuchFileException) {
            return new Unreadable("no such file or folder");
        }
        return new Unreadable(
                "cannot be read: " + (e instanceof AccessDeniedException ? "permission denied" : e.getMessage()));
    }
}

package dev.toolgate.sandbox.run;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.util.Objects.requireNonNull;

import dev.toolgate.manifest.Secret;
import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.net.Text;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies of the policy files that git tracks, which the sandbox sees read-only. If they were hidden, a commit inside would
 * record their deletion. The command can write the repository, so nothing that git says is trusted.
 */
final class TrackedFiles {
    private static final Logger LOG = LoggerFactory.getLogger(TrackedFiles.class);
    private static final Pattern INDEX_ENTRY = Pattern.compile("\\d+ (\\p{XDigit}+) \\d\t([^\0]+)\0");
    private static final long PATIENCE_SECONDS = 5;

    private final Programs programs;
    private final Map<Path, Path> roots = new LinkedHashMap<>();
    private final Map<Path, Path> copies = new LinkedHashMap<>();

    /**
     * @param hidden the real paths that are covered, none inside another
     * @param secret real paths that are never shown
     */
    TrackedFiles(Path folder, Programs programs, List<Path> hidden, List<Path> secret) throws IOException {
        this.programs = programs;
        for (Path root : hidden) {
            Path rootCopy = folder.resolve("tracked" + roots.size());
            for (Map.Entry<Path, String> entry : index(root).entrySet()) {
                Path file = entry.getKey();
                if (secret.stream().anyMatch(file::startsWith)) {
                    LOG.warn(
                            "git tracks {}, which is hidden, so a commit in the sandbox may delete it",
                            Text.printable(file.toString()));
                } else {
                    roots.put(root, rootCopy);
                    show(file, entry.getValue(), rootCopy.resolve(root.relativize(file)));
                }
            }
        }
    }

    /** The copy to mount at each path that has tracked files. */
    Map<Path, Path> roots() {
        return roots;
    }

    /** Follows edits made outside, which a commit inside would otherwise undo. */
    void refresh() throws IOException {
        for (Map.Entry<Path, Path> copy : copies.entrySet()) {
            Optional<byte[]> content = Files.exists(copy.getKey()) ? withoutSecrets(copy.getKey()) : Optional.empty();
            if (content.isPresent()) {
                // In place, as a mount stays with the file that it was made of.
                Files.write(copy.getValue(), content.get(), TRUNCATE_EXISTING, NOFOLLOW_LINKS);
            }
        }
    }

    /** Any other file appears as git has it, or a forged entry in the index would uncover a key. */
    private void show(Path file, String blob, Path copy) throws IOException {
        Files.createDirectories(requireNonNull(copy.getParent()));
        if (!Files.isRegularFile(file, NOFOLLOW_LINKS)) {
            Files.copy(file, copy, NOFOLLOW_LINKS);
            return;
        }
        Optional<byte[]> policy = withoutSecrets(file);
        Files.write(
                copy,
                policy.isPresent() ? policy.get() : git(requireNonNull(file.getParent()), "cat-file", "blob", blob));
        copy.toFile().setExecutable(Files.getPosixFilePermissions(file).contains(PosixFilePermission.OWNER_EXECUTE));
        copies.put(file, copy);
    }

    /** The file's content, if that is manifests of which none is a Secret. */
    private static Optional<byte[]> withoutSecrets(Path file) throws IOException {
        byte[] content = Files.readAllBytes(file);
        ManifestFile read = ManifestFile.ofYaml(file.toString(), content);
        return read.isValid()
                        && !read.objects().isEmpty()
                        && read.objects().stream().noneMatch(Secret.class::isInstance)
                ? Optional.of(content)
                : Optional.empty();
    }

    /** The blob of each file that git tracks at or below a real path. */
    private Map<Path, String> index(Path root) throws IOException {
        Path folder = Files.isDirectory(root) ? root : requireNonNull(root.getParent());
        Map<Path, String> blobs = new TreeMap<>();
        if (Stream.iterate(folder, Objects::nonNull, Path::getParent)
                .anyMatch(at -> Files.exists(at.resolve(".git")))) {
            Matcher entry = INDEX_ENTRY.matcher(new String(
                    git(folder, "ls-files", "--stage", "-z", "--", root.toString()),
                    System.getProperty("native.encoding")));
            while (entry.find()) {
                Path file = folder.resolve(entry.group(2)).normalize();
                Path parent = file.getParent();
                if (file.startsWith(root)
                        && Files.exists(file, NOFOLLOW_LINKS)
                        && parent != null
                        && parent.toRealPath().equals(parent)) {
                    blobs.put(file, entry.group(1));
                }
            }
        }
        return blobs;
    }

    /** Git's output, which is empty if there is no git. It runs no program that the repository's configuration names. */
    private byte[] git(Path folder, String... arguments) throws IOException {
        Optional<Path> program = programs.find("git");
        if (program.isEmpty()) {
            return new byte[0];
        }
        ProcessBuilder builder = new ProcessBuilder(
                program.get().toString(),
                "-c",
                "core.fsmonitor=false",
                "-c",
                "safe.directory=*",
                "--literal-pathspecs");
        Collections.addAll(builder.command(), arguments);
        builder.environment().keySet().removeIf(name -> name.startsWith("GIT_"));
        builder.environment().put("GIT_ALLOW_PROTOCOL", "none");
        Process git = builder.directory(folder.toFile())
                .redirectError(Redirect.DISCARD)
                .start();
        // A pipe in place of the index would hold git for ever.
        CompletableFuture.delayedExecutor(PATIENCE_SECONDS, TimeUnit.SECONDS).execute(git::destroyForcibly);
        return git.getInputStream().readAllBytes();
    }
}

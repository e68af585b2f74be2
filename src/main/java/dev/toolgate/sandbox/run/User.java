package dev.toolgate.sandbox.run;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import com.google.re2j.PatternSyntaxException;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The user who runs the sandbox, and the only one whom its user namespace knows. */
final class User {
    private static final Path SELF = Path.of("/proc/self");

    private User() {}

    static int id() throws IOException {
        return (int) Files.getAttribute(SELF, "unix:uid");
    }

    static int group() throws IOException {
        return (int) Files.getAttribute(SELF, "unix:gid");
    }

    static boolean owns(Path path) throws IOException {
        return (int) Files.getAttribute(path, "unix:uid") == id();
    }

    /** The real path, if there is one that the sandbox can get to. There, not even root enters others' private folders. */
    static Optional<Path> reach(Path path) {
        try {
            Path real = path.toRealPath();
            for (Path at = real.getParent(); at != null && id() == 0; at = at.getParent()) {
                if (!owns(at) && !Files.getPosixFilePermissions(at).contains(PosixFilePermission.OTHERS_EXECUTE)) {
                    return Optional.empty();
                }
            }
            return Optional.of(real);
        } catch (IOException absent) {
            return Optional.empty();
        }
    }

    /** The real paths that can be reached and that fit a pattern, in which any name may be a glob. */
    static List<Path> find(Path base, String pattern) {
        List<Path> found = List.of(base);
        for (String name : Splitter.on('/').omitEmptyStrings().split(pattern)) {
            found = found.stream().flatMap(folder -> entries(folder, name)).toList();
        }
        return found.stream()
                .filter(Files::exists)
                .flatMap(path -> reach(path).stream())
                .toList();
    }

    private static Stream<Path> entries(Path folder, String name) {
        if (CharMatcher.anyOf("*?[{").matchesNoneOf(name)) {
            return Stream.of(folder.resolve(name));
        }
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder, name)) {
            return ImmutableList.copyOf(entries).stream();
        } catch (IOException | DirectoryIteratorException | PatternSyntaxException none) {
            return Stream.empty();
        }
    }

    static Path home() {
        return Path.of(System.getenv().getOrDefault("HOME", System.getProperty("user.home")));
    }
}
